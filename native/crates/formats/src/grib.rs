//! GRIB 1 and 2. A file is a run of messages, each of which holds its own header and one or more fields.
//!
//! A band's URI says where its message lies, so reading pixels needs no list of the others.

mod complex;
mod decode;
mod field;
mod grid;
mod levels;
mod message;
mod octets;
mod parameters;
mod product;
mod scan;
mod window;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_model::{Axis, Block, Error, GeoTransform, Grid, PixelType, Raster, Result, Stored};
use sedonaj_reader::format::{Attributes, Container, Dataset, Format, Opened, Variable};
use sedonaj_reader::{Access, Claimed, Counter, Layout, LoadRequest, Metadata, OpenOptions, Query, Scope};
use sedonaj_store::{File, Head, Probe, changed, redact};

use self::field::Address;
pub use self::field::{Field, LEVEL_COLUMNS, axes};
pub use self::parameters::known_names;
use self::window::Window;
use crate::cf::{Column, Georeference, Planes, Rasters};
use crate::inflated::{self, Content};

const FORMAT: &str = "grib";

pub(crate) struct GribFormat;

#[async_trait]
impl Format for GribFormat {
    fn key(&self) -> &'static str {
        FORMAT
    }

    async fn open(&self, probe: &mut Probe, scope: &Scope) -> Result<Opened> {
        let Some(Content { head, is_copy }) = inflated::content(probe, scan::is_start, scope).await? else {
            return Ok(Opened::Foreign);
        };
        let grib = Grib { location: probe.location().clone(), head, version: probe.version(), is_copy };
        Ok(Opened::Dataset(Arc::new(grib)))
    }
}

pub(crate) struct Grib {
    location: Arc<str>,
    head: Head,
    version: Option<Arc<str>>,
    is_copy: bool,
}

/// The fields of a GRIB file, among which are all whose variable is `wanted`.
pub async fn fields_at(
    location: &str,
    wanted: &(dyn Fn(&str) -> bool + Sync),
    query: &Query,
) -> Result<Vec<Arc<Field>>> {
    let fields = async {
        let dataset = query.dataset_in(FORMAT, location).await?;
        let grib = (&*dataset as &dyn std::any::Any).downcast_ref::<Grib>();
        grib.ok_or_else(|| Error::data("it is no GRIB file"))?.fields(wanted, query).await
    };
    fields.await.map_err(|error| error.within(redact(location)))
}

impl Grib {
    fn window(&self, scope: &Scope) -> Window {
        Window::new(self.head.clone(), scope)
    }

    async fn fields(&self, wanted: &(dyn Fn(&str) -> bool + Sync), scope: &Scope) -> Result<Vec<Arc<Field>>> {
        if let Some(listed) = scan::listed(self, wanted, scope).await? {
            return Ok(listed);
        }
        let all = async {
            scan::all(self, scope)
                .await
                .map(|fields| (fields.len() * Field::BYTES, fields))
                .map(|(bytes, fields)| (fields, bytes))
        };
        Ok(Vec::clone(&*scope.remembered(&self.location, self.version.as_deref(), all).await?))
    }

    /// Those of one variable; of any, for an empty name.
    async fn named(&self, name: &str, scope: &Scope) -> Result<Vec<Arc<Field>>> {
        let may_be = |own: &str| {
            name.is_empty()
                || name.split('_').next().is_some_and(|start| own.eq_ignore_ascii_case(start))
                || own.eq_ignore_ascii_case(name)
        };
        let mut fields = self.fields(&may_be, scope).await?;
        fields.retain(|field| name.is_empty() || field.is_called(name));
        Ok(fields)
    }

    /// `None` if there is no such variable.
    pub async fn planes(&self, name: &str, georeference: Georeference, scope: &Scope) -> Result<Option<Planes>> {
        let fields = self.named(name, scope).await?;
        let Some(first) = fields.first() else { return Ok(None) };
        if name.is_empty() && !fields.iter().map(|field| field.variable()).all_equal() {
            return Err(self.missing(name, scope).await);
        }
        let plain = |raster: Raster| Raster {
            grid: Grid { transform: GeoTransform::UNIT, crs: None, ..raster.grid },
            ..raster
        };
        let raster = |field: &Arc<Field>| {
            field.raster().map(|own| if georeference == Georeference::Ignored { plain(own) } else { own })
        };
        let rasters = Rasters::Listed(fields.iter().map(raster).try_collect()?);
        let axes = axes(&fields).into_iter().map(|(name, values)| Column::new(name, values)).collect();
        Ok(Some(Planes {
            name: first.variable().into(),
            count: fields.len() as u64,
            axes,
            scalars: Vec::new(),
            rasters,
        }))
    }

    /// The error for a name that is no variable's. It lists those that exist.
    pub async fn missing(&self, name: &str, scope: &Scope) -> Error {
        match self.named("", scope).await.map(|all| all.iter().map(|field| field.variable()).unique().join(", ")) {
            Ok(known) if name.is_empty() => Error::query(format!("name one variable of {known}")),
            Ok(known) => Error::query(format!("there is no variable '{name}'; the variables are {known}")),
            Err(error) => error,
        }
    }

    /// Each variable, as if its fields were the steps of one axis.
    pub async fn grids(&self, scope: &Scope) -> Result<Vec<Variable>> {
        let all = self.named("", scope).await?;
        let by_name: BTreeMap<_, _> = all.iter().into_group_map_by(|field| field.variable()).into_iter().collect();
        let variable = |(name, fields): (&str, Vec<&Arc<Field>>)| {
            let (first, grid) = (fields[0], &fields[0].layout.as_ref().as_ref().ok()?.grid);
            let stated = [("units", first.units()), ("long_name", first.description())];
            Some(Variable {
                path: name.to_owned(),
                dimensions: ["field", "y", "x"].map(Arc::from).to_vec(),
                shape: [fields.len() as i64, grid.height, grid.width][..].into(),
                pixel_type: Some(PixelType::Float64),
                attributes: Attributes(stated.into_iter().map(|(key, text)| (key.to_owned(), text.into())).collect()),
                fill: None,
                container: Container::Other,
            })
        };
        Ok(by_name.into_iter().filter_map(variable).collect())
    }

    async fn field(&self, address: Address, window: &mut Window) -> Result<Field> {
        let fields =
            message::read(window, address.message.start, &self.location, &mut grid::Layouts::default()).await?;
        let found = fields.into_iter().nth(address.number).filter(|field| field.address.message == address.message);
        found.ok_or_else(|| Error::data("the file no longer has the band's message"))
    }

    async fn load_one(&self, request: &LoadRequest, scope: &Scope) -> Result<Block> {
        let address = Address::parse(request.source.stored()?)?;
        let (bytes, start) = (self.head.0.read(address.message.clone()).await?, address.message.start);
        scope.metrics().add(Counter::BytesFetched, bytes.len());
        let _counted = scope.memory().try_reserve(bytes.len());
        let within = Address { message: 0..bytes.len() as u64, ..address };
        let decode = async {
            let mut window =
                Window::new((Arc::new(File::of_bytes(&self.location, bytes.clone())), bytes.clone()), scope);
            let field = self.field(within, &mut window).await?;
            let layout = field.layout()?;
            request.source.check(&[layout.grid.height, layout.grid.width], PixelType::Float64)?;
            decode::values(&field, layout, &bytes, address.is_single)
        };
        Ok(request.answer(decode.await.map_err(|error| error.within(format_args!("the message at byte {start}")))?))
    }
}

#[async_trait]
impl Dataset for Grib {
    async fn raster(&self, options: &OpenOptions, scope: &Scope) -> Result<Raster> {
        if options.overview > 0 {
            return Err(Error::query("a GRIB file has no overview"));
        }
        let name = options.variable.as_deref().unwrap_or_default();
        let fields = self.named(name, scope).await?;
        let Some(first) = fields.first() else { return Err(self.missing(name, scope).await) };
        Raster::check_band_count(fields.len())?;
        let grid = &first.layout()?.grid;
        if fields.iter().any(|field| !field.layout().is_ok_and(|own| own.grid == *grid)) {
            return Err(Error::data("its fields lie on several grids; choose some with variable=, or use read_grib"));
        }
        Ok(Raster::new(grid.clone(), fields.iter().map(|field| field.band(grid, true))))
    }

    async fn metadata(&self, source: &Stored, _: &[Axis], scope: &Scope) -> Result<Metadata> {
        Ok(self.field(Address::parse(source)?, &mut self.window(scope)).await?.metadata())
    }

    async fn layout(&self, source: &Claimed, _: &Scope) -> Result<Layout> {
        let access = Access::Blocks(source.shape.iter().map(|&length| length.max(1)).collect());
        Ok(Layout::new(self.version.clone(), access, self.head.0.is_remote()))
    }

    async fn load(&self, requests: &[LoadRequest], scope: &Scope) -> Result<Vec<Block>> {
        if requests.iter().any(|request| request.version != self.version) {
            return Err(changed(&self.location));
        }
        try_join_all(requests.iter().map(|request| self.load_one(request, scope)).collect_vec()).await
    }

    fn adviser(&self) -> Option<&'static str> {
        Some("gdal")
    }

    fn kept_bytes(&self) -> Option<usize> {
        (!self.is_copy).then(|| size_of::<Self>() + self.head.1.len())
    }
}
