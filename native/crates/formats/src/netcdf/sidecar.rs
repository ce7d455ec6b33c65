//! The nodata that GDAL's programs note in an `.aux.xml` file.

use sedonaj_model::{Nodata, Result};
use sedonaj_store::{Probe, redact};

use super::Contents;
use crate::xml::{self, Element};

const MOST_BYTES: u64 = 16 << 20;

/// Of the variable at `path`. As in GDAL, a sidecar's own bands are those of a file's only raster.
pub(crate) fn nodata<'a>(sidecar: &'a Element, path: &str, is_only_raster: bool) -> Option<&'a str> {
    let is_own = |part: &&Element| part.attribute("name").is_some_and(|name| name.trim_matches('/') == path);
    let own = sidecar.children("Subdataset").filter(is_own).flat_map(|part| part.children("PAMDataset"));
    let datasets = own.chain(is_only_raster.then_some(sidecar));
    datasets.flat_map(|one| one.children("PAMRasterBand")).find_map(|band| band.text_of("NoDataValue"))
}

/// GDAL notes there only what it cannot write into the file, and so only on a local disk.
pub(super) async fn apply(probe: &mut Probe, contents: &mut Contents) -> Result<()> {
    let Some(location) = probe.path().map(|path| format!("{}.aux.xml", path.to_string_lossy())) else { return Ok(()) };
    let Some((file, _)) = probe.sidecar(&location).await?.filter(|(file, _)| file.size() <= MOST_BYTES) else {
        return Ok(());
    };
    let parsed = xml::parse_sidecar(&String::from_utf8_lossy(&file.read(0..file.size()).await?));
    let Some(sidecar) = parsed.map_err(|error| error.within(redact(&location)))? else { return Ok(()) };
    let has_one = contents.arrays.values().filter(|array| array.variable.shape.len() > 1).count() == 1;
    for variable in contents.arrays.values_mut().map(|array| &mut array.variable) {
        if variable.attributes.get("_FillValue").is_none() {
            let stated = nodata(&sidecar, &variable.path, has_one && variable.shape.len() > 1);
            variable.fill = stated.zip(variable.pixel_type).and_then(|(text, stored)| Nodata::stated(text, stored));
        }
    }
    Ok(())
}
