//! The functions of band maths, which have the names and meanings of DataFusion's, except that `least` and
//! `greatest` pass a NULL on.

use itertools::Itertools;
use sedonaj_kernels::derived::calc::{Binary, Unary};
use sedonaj_model::Result;
use sedonaj_model::step::Composite;
use sqlparser::ast::{CaseWhen, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments};

use super::{Compiler, Type, Typed, refuse};

const OF_ONE_DOUBLE: &[(&str, Unary)] = &[
    ("acos", Unary::Acos),
    ("acosh", Unary::Acosh),
    ("asin", Unary::Asin),
    ("asinh", Unary::Asinh),
    ("atan", Unary::Atan),
    ("atanh", Unary::Atanh),
    ("cbrt", Unary::Cbrt),
    ("cos", Unary::Cos),
    ("cosh", Unary::Cosh),
    ("degrees", Unary::Degrees),
    ("exp", Unary::Exp),
    ("ln", Unary::Ln),
    ("log10", Unary::Log10),
    ("log2", Unary::Log2),
    ("radians", Unary::Radians),
    ("signum", Unary::Signum),
    ("sin", Unary::Sin),
    ("sinh", Unary::Sinh),
    ("sqrt", Unary::Sqrt),
    ("tan", Unary::Tan),
    ("tanh", Unary::Tanh),
];
const OTHERS: &str = "abs, atan2, ceil, clamp, coalesce, cot, floor, greatest, if, ifnull, isnan, iszero, least, log, nanvl, nullif, nvl, nvl2, pi, pow, power, round, trunc";

/// Each with the number of its arguments. As in SQL, a plain spread is the sample's.
pub(super) const AGGREGATES: &[(&str, usize, Composite)] = &[
    ("count", 1, Composite::Count),
    ("sum", 1, Composite::Sum),
    ("avg", 1, Composite::Mean),
    ("mean", 1, Composite::Mean),
    ("min", 1, Composite::Min),
    ("max", 1, Composite::Max),
    ("median", 1, Composite::Median),
    ("quantile", 2, Composite::Quantile(0.0)),
    ("mode", 1, Composite::Mode),
    ("stddev", 1, Composite::SampleStddev),
    ("stddev_samp", 1, Composite::SampleStddev),
    ("stddev_pop", 1, Composite::Stddev),
    ("var", 1, Composite::SampleVariance),
    ("var_samp", 1, Composite::SampleVariance),
    ("var_pop", 1, Composite::Variance),
    ("corr", 2, Composite::Correlation),
    ("regr_slope", 2, Composite::Slope),
    ("regr_intercept", 2, Composite::Intercept),
    ("regr_r2", 2, Composite::R2),
    ("arg_max", 2, Composite::ArgMax),
    ("arg_min", 2, Composite::ArgMin),
    ("first", 1, Composite::First),
    ("last", 1, Composite::Last),
    ("longest_run", 1, Composite::LongestRun),
];

/// `None` stands for `*`.
pub(super) fn arguments<'a>(function: &'a Function, whole: &Expr) -> Result<Vec<Option<&'a Expr>>> {
    let is_plain = function.over.is_none() && function.within_group.is_empty() && function.null_treatment.is_none();
    let argument = |argument: &'a FunctionArg| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expression)) => Ok(Some(expression)),
        FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => Ok(None),
        _ => Err(refuse(whole, "takes only plain arguments")),
    };
    match &function.args {
        FunctionArguments::List(list) if is_plain && list.clauses.is_empty() && list.duplicate_treatment.is_none() => {
            list.args.iter().map(argument).collect()
        }
        _ => Err(refuse(whole, "is not allowed in band maths")),
    }
}

impl Compiler {
    /// `whole` is the expression that `function` is.
    pub(super) fn call(&mut self, function: &Function, whole: &Expr) -> Result<Typed> {
        let arguments: Option<Vec<_>> = arguments(function, whole)?.into_iter().collect();
        let arguments = arguments
            .filter(|_| function.filter.is_none())
            .ok_or_else(|| refuse(whole, "is not allowed in band maths"))?;
        let name = function.name.to_string().to_lowercase();
        if let ("if", [when, then, otherwise @ ..]) = (&*name, &arguments[..])
            && otherwise.len() < 2
        {
            let branch = CaseWhen { condition: Expr::clone(when), result: Expr::clone(then) };
            return self.case(None, &[branch], otherwise.first().copied());
        }
        let aggregates = AGGREGATES.iter().map(|(name, ..)| *name).filter(|_| self.each.is_some());
        let known = OF_ONE_DOUBLE.iter().map(|(name, _)| *name).chain(OTHERS.split(", ")).chain(aggregates);
        let known = known.sorted().collect_vec();
        // Before the arguments, which are wrong too beneath a mistyped aggregate.
        if !known.contains(&name.as_str()) {
            return Err(refuse(
                whole,
                &format!("is no function of band maths; the known ones are {}", known.join(", ")),
            ));
        }
        let arguments: Vec<_> = arguments.into_iter().map(|argument| self.value(argument)).try_collect()?;
        self.apply(&name, &arguments)
            .ok_or_else(|| refuse(whole, &format!("cannot take {} arguments", arguments.len())))
    }

    fn apply(&mut self, name: &str, arguments: &[Typed]) -> Option<Typed> {
        let double = |value: Typed| Typed { kind: Type::Double, ..value };
        let mut fold = |operator| arguments.iter().copied().reduce(|a, b| self.binary(operator, a, b));
        Some(match (name, arguments) {
            ("coalesce", _) | ("nvl" | "ifnull" | "nanvl", [_, _]) => {
                let first_known = fold(Binary::Coalesce)?;
                self.asked.extend(arguments.iter().dropping_back(1).map(|value| value.register));
                first_known
            }
            ("least", _) => fold(Binary::Minimum)?,
            ("greatest", _) => fold(Binary::Maximum)?,
            ("pow" | "power", [_, _]) => double(fold(Binary::Power)?),
            ("atan2", [_, _]) => double(fold(Binary::Atan2)?),
            ("clamp", &[x, least, most]) => {
                let raised = self.binary(Binary::Maximum, x, least);
                self.binary(Binary::Minimum, raised, most)
            }
            ("pi", []) => self.constant(std::f64::consts::PI, Type::Double),
            ("abs", &[x]) => self.unary(Unary::Abs, x, x.kind),
            ("round", &[x]) => self.unary(Unary::Round, x, x.kind),
            ("trunc", &[x]) => self.unary(Unary::Trunc, x, Type::Double),
            ("round" | "trunc", &[x, digits]) => {
                let ten = self.constant(10.0, Type::Double);
                let scale = self.binary(Binary::Power, ten, digits);
                let scaled = self.binary(Binary::Multiply, x, scale);
                let whole = self.apply(name, &[scaled])?;
                self.binary(Binary::Divide, whole, scale)
            }
            ("log", &[x]) => self.unary(Unary::Log10, x, Type::Double),
            ("log", &[base, x]) => {
                let [base, x] = [base, x].map(|value| self.unary(Unary::Ln, value, Type::Double));
                self.binary(Binary::Divide, x, base)
            }
            ("cot", &[x]) => {
                let (one, tangent) = (self.constant(1.0, Type::Double), self.unary(Unary::Tan, x, Type::Double));
                self.binary(Binary::Divide, one, tangent)
            }
            ("isnan", &[x]) => self.ask_if_null(x),
            ("iszero", &[x]) => {
                let zero = self.constant(0.0, Type::Double);
                self.test(Binary::Equal, x, zero)
            }
            ("nullif", &[x, unwanted]) => {
                let (equal, null) = (self.test(Binary::Equal, x, unwanted), self.null());
                self.select(equal, null, x)
            }
            ("nvl2", &[x, known, unknown]) => {
                let is_null = self.ask_if_null(x);
                self.select(is_null, unknown, known)
            }
            (_, &[x]) => self.unary(OF_ONE_DOUBLE.iter().find(|(known, _)| *known == name)?.1, x, Type::Double),
            _ => return None,
        })
    }
}
