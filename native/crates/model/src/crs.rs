//! Coordinate reference systems, over the bundled PROJ. In every CRS, x is east.

mod coords;
mod definition;
mod fit;
mod memo;
pub(crate) mod mesh;
mod no_files;
mod proj;
mod projection;
mod transformer;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

pub use self::coords::{is_finite, nearest_turn};
use self::definition::{Definition, Syntax};
pub use self::fit::Fit;
pub use self::memo::Memo;
pub use self::mesh::{Cells, Mesh, Places};
pub use self::proj::Ellipsoid;
pub use self::projection::{Layout, Projection};
pub(crate) use self::transformer::Through;
pub use self::transformer::Transformer;
use crate::{Error, Result};

const LON_LAT: &str = "OGC:CRS84";
const LON_LAT_SRID: u32 = 4326;
/// The end of a CRS's text, which holds its code or its digest.
const TELLING_BYTES: usize = 48;

/// A CRS as it is stored: `AUTHORITY:CODE`, WKT or PROJJSON. `==` compares that text; see [`Crs::is_equivalent`].
///
/// What PROJ says of a CRS is remembered for the process, so every method may be called for each row.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub struct Crs(Arc<str>);

impl Crs {
    /// Takes the text of a stored column unchecked, so that a bad CRS fails only what uses it.
    pub fn stored(text: &str) -> Option<Self> {
        (!matches!(text, "" | "0")).then(|| Self(text.into()))
    }

    /// Reads a user's or a file's text. A code is not looked up until it is used; WKT and PROJJSON must be sound.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        let Some(crs) = Self::stored(text.trim()) else { return Ok(None) };
        match Syntax::of(crs.as_str()) {
            Some(Syntax::Code(code)) if code == "EPSG:4326" => Ok(Some(Self::lon_lat())),
            Some(Syntax::Code(code)) => Ok(Some(Self(code.into()))),
            _ => crs.definition().map(|_| Some(crs)),
        }
    }

    /// 0 is no CRS. The code is not looked up until it is used.
    pub fn from_srid(srid: i64) -> Result<Option<Self>> {
        match u32::try_from(srid) {
            Ok(0) => Ok(None),
            Ok(code) => Ok(Some(Self::epsg(code))),
            Err(_) => Err(Error::query(format!("the SRID {srid} is not between 0 and {}", u32::MAX))),
        }
    }

    pub fn epsg(code: u32) -> Self {
        if code == LON_LAT_SRID { Self::lon_lat() } else { Self(format!("EPSG:{code}").into()) }
    }

    /// Longitude and latitude on WGS 84.
    pub fn lon_lat() -> Self {
        static SHARED: LazyLock<Crs> = LazyLock::new(|| Crs(LON_LAT.into()));
        SHARED.clone()
    }

    /// Turns `+proj=… +datum=…`, which a loader put together from a file's parameters, into PROJJSON.
    pub fn from_proj_string(text: &str) -> Result<Self> {
        proj::with_context(|context| context.create(&format!("{text} +type=crs"))?.projjson())
            .map(|json| Self(json.into()))
            .map_err(|reason| Error::data(format!("the CRS '{text}' is not valid: {reason}")))
    }

    /// The projection with this EPSG code, such as 16032 for UTM zone 32N, in metres on WGS 84, as PROJJSON.
    pub fn from_conversion(code: u32) -> Result<Self> {
        let urn = format!("urn:ogc:def:crs,crs:EPSG::4326,cs:EPSG::4400,coordinateOperation:EPSG::{code}");
        proj::with_context(|context| context.create(&urn)?.projjson())
            .map(|json| Self(json.into()))
            .map_err(|_| Error::data(format!("the projection EPSG:{code} is unknown")))
    }

    /// Whether it is the way between the Earth and the cells of a grid that is not affine.
    #[inline]
    pub fn is_mesh(&self) -> bool {
        Mesh::is_text(&self.0)
    }

    pub fn mesh(&self) -> Result<Option<Arc<Mesh>>> {
        self.is_mesh().then(|| Mesh::of(self)).transpose()
    }

    /// What a grid in this CRS has once a user says that its coordinates are in another. A mesh keeps its cells.
    pub fn relabelled(&self, label: &Self) -> Result<Self> {
        let rebased = if self.is_mesh() { Mesh::rebased(self, label)? } else { None };
        Ok(rebased.unwrap_or_else(|| label.clone()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The `AUTHORITY:CODE` that the CRS states for itself as a whole.
    pub fn code(&self) -> Option<String> {
        match Syntax::of(&self.0).filter(|_| !self.is_mesh())? {
            Syntax::Code(code) => Some(code),
            Syntax::Wkt | Syntax::Json => self.definition().ok()?.code.clone(),
        }
    }

    /// The EPSG code that the CRS states; 4326 for `OGC:CRS84`.
    pub fn srid(&self) -> Option<u32> {
        let code = self.code()?;
        if code == LON_LAT { Some(LON_LAT_SRID) } else { code.strip_prefix("EPSG:")?.parse().ok() }
    }

    /// The stated EPSG code, or else that of an equivalent CRS in PROJ's database.
    pub fn identify(&self) -> Option<u32> {
        static KNOWN: LazyLock<Memo<Crs, Option<u32>>> = LazyLock::new(Memo::default);
        if self.is_mesh() {
            return None;
        }
        self.srid().or_else(|| KNOWN.get(self, || proj::with_context(|context| self.create(context).ok()?.identify())))
    }

    /// The stated code in place of kilobytes of definition, if PROJ knows that code.
    pub fn compact(&self) -> Self {
        let coded = self.code().and_then(|code| Self::parse(&code).ok()?);
        coded.filter(|coded| self.0.len() <= 32 || coded.check().is_ok()).unwrap_or_else(|| self.clone())
    }

    /// [`Self::compact`], which also finds the code of a definition that states none, as a `.prj` file's.
    pub fn identified(&self) -> Self {
        let found = self.code().is_none().then(|| self.identify()).flatten();
        found.map_or_else(|| self.compact(), Self::epsg)
    }

    /// Fails, naming the CRS, unless PROJ knows it.
    pub fn check(&self) -> Result<()> {
        self.definition().map(drop)
    }

    /// Whether a coordinate means the same place in both, however each is spelled.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        static KNOWN: LazyLock<Memo<(Crs, Crs), bool>> = LazyLock::new(Memo::default);
        if self.is_mesh() || other.is_mesh() {
            return self == other;
        }
        self == other
            || KNOWN.get(&(self.clone(), other.clone()), || {
                (self.code().is_some() && self.code() == other.code())
                    || (self.srid().is_some() && self.srid() == other.srid())
                    || proj::with_context(|context| match (self.create(context), other.create(context)) {
                        (Ok(one), Ok(other)) => one.is_equivalent(&other),
                        _ => false,
                    })
                    || self.projects_like(other)
            })
    }

    /// PROJ tells a map from itself if one spelling carries a PROJ string along, as WKT 1 does for what it lacks.
    fn projects_like(&self, other: &Self) -> bool {
        let formula = |crs: &Self| crs.projection().and_then(|_| crs.to_proj_string().ok());
        let same_datum = || Some(self.geographic().ok()?.is_equivalent(&other.geographic().ok()?));
        formula(self).is_some_and(|own| Some(own) == formula(other)) && same_datum() == Some(true)
    }

    /// [`Self::is_equivalent`], where no CRS equals only no CRS.
    pub fn same(one: Option<&Self>, other: Option<&Self>) -> bool {
        match (one, other) {
            (Some(one), Some(other)) => one.is_equivalent(other),
            (one, other) => one.is_none() && other.is_none(),
        }
    }

    /// Whether x and y are longitude and latitude. An unknown CRS is not geographic.
    pub fn is_geographic(&self) -> bool {
        self.full_turn().is_some()
    }

    /// After how many units longitude repeats: 360, or 400 in grads. `None` unless geographic.
    pub fn full_turn(&self) -> Option<f64> {
        let definition = self.definition().ok()?;
        let turn = std::f64::consts::TAU / definition.unit;
        // A definition gives the degree to 15 digits or fewer, and a wrapped pixel edge must stay an edge.
        definition.is_geographic.then(|| if (turn - turn.round()).abs() < 1e-3 { turn.round() } else { turn })
    }

    /// After how many units of x places repeat: a full turn of longitude, or the width of a cylindrical projection's world.
    pub fn turn(&self) -> Option<f64> {
        self.world_width().map(|(_, turn)| turn)
    }

    /// Where x usually starts, and [`Self::turn`].
    pub fn world_width(&self) -> Option<(f64, f64)> {
        static KNOWN: LazyLock<Memo<Crs, Option<(f64, f64)>>> = LazyLock::new(Memo::default);
        if let Some(mesh) = self.mesh().ok()? {
            return mesh.base().filter(|_| mesh.has_axes())?.world_width();
        }
        KNOWN.get(self, || {
            if let Some(turn) = self.full_turn() {
                return Some((-turn / 2.0, turn));
            }
            let centre = self.projection().filter(|projection| projection.layout == Layout::Cylinder)?.centre.x;
            let angles = self.geographic().ok()?;
            let (degree, project) = (angles.full_turn()? / 360.0, Transformer::new(&angles, self).ok()?);
            let x = |longitude: f64| Some(project.transform_point(longitude * degree, 0.0).ok()??.0);
            let turn = 2.0 * (x(centre + 90.0)? - x(centre - 90.0)?).abs();
            turn.is_normal().then_some((x(centre)? - turn / 2.0, turn))
        })
    }

    /// `None` for a geographic CRS, a mesh, and one that PROJ does not know.
    pub fn projection(&self) -> Option<Projection> {
        static KNOWN: LazyLock<Memo<Crs, Option<Projection>>> = LazyLock::new(Memo::default);
        if self.is_mesh() {
            return None;
        }
        KNOWN.get(self, || {
            let is_projected = !self.definition().ok()?.is_geographic;
            is_projected.then(|| Projection::parse(&self.to_proj_string().unwrap_or_default()))
        })
    }

    /// About how many units of x or y go round the Earth.
    pub fn girth(&self) -> f64 {
        const METRES: f64 = 4e7;
        self.full_turn().unwrap_or_else(|| METRES / self.unit().unwrap_or(1.0))
    }

    /// The size of one unit of x and y: in radians if geographic, else in metres.
    pub fn unit(&self) -> Result<f64> {
        Ok(self.definition()?.unit)
    }

    /// The metres in one unit of height, if the CRS has a vertical axis.
    pub fn height_unit(&self) -> Option<f64> {
        self.definition().ok()?.height_unit
    }

    pub fn ellipsoid(&self) -> Result<Ellipsoid> {
        self.definition()?.ellipsoid.ok_or_else(|| Error::data(format!("the CRS {self} has no ellipsoid")))
    }

    /// Longitude and latitude on this CRS's own datum, in that datum's angular unit.
    pub fn geographic(&self) -> Result<Self> {
        self.definition()?.geographic.clone().ok_or_else(|| Error::data(format!("the CRS {self} has no datum")))
    }

    pub fn to_projjson(&self) -> Result<String> {
        self.export(|object| object.projjson())
    }

    /// WKT2 of 2019, on one line.
    pub fn to_wkt(&self) -> Result<String> {
        self.export(|object| object.wkt(proj_sys::PJ_WKT_TYPE_PJ_WKT2_2019))
    }

    /// GDAL's WKT1, which cannot express every CRS.
    pub fn to_wkt1(&self) -> Result<String> {
        self.export(|object| object.wkt(proj_sys::PJ_WKT_TYPE_PJ_WKT1_GDAL))
    }

    pub fn to_proj_string(&self) -> Result<String> {
        self.export(|object| object.proj_string())
    }

    fn export(&self, write: impl FnOnce(&proj::Object) -> proj::Outcome<String>) -> Result<String> {
        proj::with_context(|context| {
            write(&self.create(context)?)
                .map_err(|reason| Error::data(format!("the CRS {self} cannot be written out: {reason}")))
        })
    }

    fn definition(&self) -> Result<Arc<Definition>> {
        static KNOWN: LazyLock<Memo<Crs, Result<Arc<Definition>>>> = LazyLock::new(Memo::default);
        // The text of a mesh is too long to be kept in such a table.
        if let Some(mesh) = self.mesh()? {
            return Ok(mesh.definition.clone());
        }
        KNOWN.get(self, || proj::with_context(|context| Ok(Arc::new(Definition::of(&self.create(context)?)))))
    }

    fn create<'c>(&self, context: &'c proj::Context) -> Result<proj::Object<'c>> {
        // PROJ would also take a pipeline, which can name files, or guess a CRS from part of a name.
        let created = match Syntax::of(&self.0) {
            _ if self.is_mesh() => {
                return Err(Error::query("the grid is not affine; put the raster on one that is with RS_Transform"));
            }
            Some(Syntax::Code(code)) => {
                return context.create(&code).map_err(|_| Error::query(format!("the CRS {code} is unknown")));
            }
            Some(Syntax::Wkt | Syntax::Json) => context.create(&self.0),
            None => Err("expected AUTHORITY:CODE, an EPSG code, WKT or PROJJSON".to_owned()),
        };
        created.map_err(|reason| Error::query(format!("'{}' is not a valid CRS: {reason}", self.excerpt())))
    }

    fn excerpt(&self) -> String {
        match self.0.char_indices().nth(60) {
            Some((end, _)) => format!("{}…", &self.0[..end]),
            None => self.0.to_string(),
        }
    }
}

/// A short name for messages.
impl fmt::Display for Crs {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.code(), self.definition()) {
            (Some(code), _) => formatter.write_str(&code),
            (None, Ok(definition)) => write!(formatter, "'{}'", definition.name),
            (None, Err(_)) => write!(formatter, "'{}'", self.excerpt()),
        }
    }
}

impl PartialEq for Crs {
    /// A mesh runs to megabytes, and ends in a digest of them.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let (one, other) = (self.0.as_bytes(), other.0.as_bytes());
        let start = if self.is_mesh() { one.len() - TELLING_BYTES } else { 0 };
        one.len() == other.len() && one[start..] == other[start..]
    }
}

impl Hash for Crs {
    /// PROJJSON runs to kilobytes and is looked up for each row. Its length and its end, where the code is, do.
    fn hash<H: Hasher>(&self, state: &mut H) {
        let bytes = self.0.as_bytes();
        state.write_usize(bytes.len());
        state.write(&bytes[bytes.len().saturating_sub(TELLING_BYTES)..]);
    }
}
