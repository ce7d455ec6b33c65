//! The functions of band maths, which have the names and meanings of DataFusion's, except that `least` and
//! `greatest` pass a NULL on.

use itertools::Itertools;
use sedonaj_kernels::derived::calc::{Binary, Unary};
use sedonaj_model::Result;
use sqlparser::ast::{Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments};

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
const OTHERS: &str = "abs, atan2, ceil, coalesce, cot, floor, greatest, ifnull, isnan, iszero, least, log, nanvl, nullif, nvl, nvl2, pi, pow, power, round, trunc";

impl Compiler {
    /// `whole` is the expression that `function` is.
    pub(super) fn call(&mut self, function: &Function, whole: &Expr) -> Result<Typed> {
        let is_plain = function.filter.is_none() && function.over.is_none() && function.within_group.is_empty();
        let list = match &function.args {
            FunctionArguments::List(list)
                if is_plain && list.clauses.is_empty() && list.duplicate_treatment.is_none() =>
            {
                list
            }
            _ => return Err(refuse(whole, "is not allowed in band maths")),
        };
        let argument = |argument: &FunctionArg| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expression)) => self.value(expression),
            _ => Err(refuse(whole, "takes only plain arguments")),
        };
        let arguments: Vec<_> = list.args.iter().map(argument).try_collect()?;
        self.apply(&function.name.to_string().to_lowercase(), &arguments).ok_or_else(|| {
            let known = OF_ONE_DOUBLE.iter().map(|(name, _)| *name).chain(OTHERS.split(", ")).sorted().join(", ");
            refuse(
                whole,
                &format!("is no function of band maths with {} arguments; the known ones are {known}", arguments.len()),
            )
        })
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
