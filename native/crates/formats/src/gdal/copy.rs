//! Temporary copies: of a remote file, since the libraries of NetCDF and HDF4 read only real ones, and of a gzipped
//! file, inflated, since GDAL's own `/vsigzip/` serves neither.

use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use flate2::bufread::GzDecoder;
use sedonaj_model::{Error, Result};
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::protocol::{Handle, Question, Request};
use super::remote::Mount;
use super::{Gdal, inner_names, unwritable};

pub(super) const GZIP: &[u8] = b"\x1f\x8b\x08";
const KEPT: Duration = Duration::from_secs(60);
const BYTES_PER_STEP: u64 = 1 << 20;
pub(super) const PAM: &str = ".aux.xml";
/// These replace a file's extension.
const SIDECARS: [&str; 4] = [".hdr", ".prj", ".tfw", ".wld"];

/// Alone in a folder with its sidecars. Datasets that have it open go on reading it after it is dropped.
pub(super) struct Copy {
    folder: PathBuf,
    pub path: String,
    pub reaches_hdf4: bool,
    /// The local files that it was made of.
    pub originals: Vec<String>,
}

impl Drop for Copy {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.folder);
    }
}

#[derive(Default)]
pub(super) struct Slot(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    Unknown,
    Needless,
    /// Until this time.
    Kept(Arc<Copy>, Instant),
}

impl Slot {
    async fn empty_when_idle(slot: std::sync::Weak<Self>, mut end: Instant) {
        loop {
            tokio::time::sleep_until(end).await;
            let Some(slot) = slot.upgrade() else { return };
            let mut held = slot.0.lock().await;
            match *held {
                State::Kept(_, later) if later > end => end = later,
                _ => return *held = State::Unknown,
            }
        }
    }
}

pub(super) struct Original<'a> {
    pub gdal: &'a Gdal,
    pub handle: &'a Handle,
    pub mount: Option<&'a Mount>,
    pub is_gzip: bool,
    pub is_confined: bool,
}

impl Original<'_> {
    /// The copy that GDAL reads instead of this file, if it needs one.
    pub async fn copy(&self, slot: &Arc<Slot>) -> Result<Option<Arc<Copy>>> {
        if self.mount.is_none() && !self.is_gzip {
            return Ok(None);
        }
        let mut held = slot.0.lock().await;
        if matches!(*held, State::Unknown) {
            let driver: Option<String> = self.gdal.inspect(self.handle.clone(), Question::Driver).await?;
            // A few drivers read gzip by themselves.
            let inflates = driver.is_none() && self.is_gzip;
            // HDF5 lists the links only of a real file.
            let downloads = driver.is_some_and(|driver| {
                matches!(&*driver, "netCDF" | "HDF4") || self.is_confined && driver.starts_with("HDF5")
            });
            *held = if inflates || downloads && self.mount.is_some() {
                let copy = Arc::new(self.make_copy(inflates).await?);
                tokio::spawn(Slot::empty_when_idle(Arc::downgrade(slot), Instant::now()));
                State::Kept(copy, Instant::now())
            } else {
                State::Needless
            };
        }
        let State::Kept(copy, end) = &mut *held else { return Ok(None) };
        *end = Instant::now() + KEPT;
        Ok(Some(copy.clone()))
    }

    async fn make_copy(&self, inflates: bool) -> Result<Copy> {
        // Some drivers go by the name, and SRTM's takes the place from it. The sidecars of `a.asc.gz` are `a.asc`'s.
        let (folder, own) = self.handle.path.rsplit_once(std::path::is_separator).unwrap_or((".", &self.handle.path));
        let name = if inflates && own.to_ascii_lowercase().ends_with(".gz") { &own[..own.len() - 3] } else { own };
        let mut names = vec![name.to_owned()];
        // Those are not among the files that were checked against the allowed locations.
        if inflates && !self.is_confined {
            names.push(format!("{name}{PAM}"));
            let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
            names.extend(SIDECARS.map(|ending| format!("{stem}{ending}")).into_iter().filter(|other| other != name));
        }
        let plain = |name: &String| match name.trim_matches('.') {
            "" => "_".into(),
            _ => name.replace(|letter: char| !letter.is_ascii_alphanumeric() && !".-".contains(letter), "_"),
        };
        let targets: Vec<String> = names.iter().map(plain).collect();
        let scratch: PathBuf = self.gdal.ask(&Request::Scratch { names: &targets }).await?;
        let path = scratch.join(&targets[0]).to_string_lossy().into_owned();
        let mut copy = Copy { folder: scratch, path, reaches_hdf4: false, originals: Vec::new() };

        let mut stored = match &self.mount {
            Some(_) if inflates => tempfile::tempfile_in(&copy.folder),
            Some(_) => fs::File::create(&copy.path),
            None => fs::File::open(&self.handle.path),
        }
        .map_err(unwritable)?;
        match &self.mount {
            Some(mount) => mount.download(&self.handle.path, u64::MAX, || Ok(&mut stored)).await?,
            None => copy.originals.push(self.handle.path.clone()),
        }
        if inflates {
            inflate(stored, Path::new(&copy.path)).await.map_err(|error| match error.raw_os_error() {
                Some(_) => unwritable(error),
                None => Error::data(format!("it is gzipped, but truncated or corrupt: {error}")),
            })?;
        }
        for (name, target) in names.iter().zip(&targets).skip(1) {
            let (sidecar, target) = (format!("{folder}/{name}"), copy.folder.join(target));
            if let Some(mount) = &self.mount {
                mount.download(&sidecar, u64::MAX, || fs::File::create(target)).await?;
            } else if Path::new(&sidecar).metadata().is_ok_and(|found| found.is_file() && found.len() > 0) {
                fs::copy(&sidecar, target).map_err(unwritable)?;
                copy.originals.push(sidecar);
            }
        }
        copy.reaches_hdf4 = inner_names::reaches_hdf4(&copy.path);
        Ok(copy)
    }
}

/// Reads all members, and ignores any padding after them.
async fn inflate(mut gzip: fs::File, target: &Path) -> io::Result<()> {
    io::Seek::rewind(&mut gzip)?;
    let (mut input, mut output) = (BufReader::with_capacity(1 << 16, gzip), fs::File::create(target)?);
    let mut step = Vec::new();
    while input.fill_buf()?.first() == GZIP.first() {
        let mut member = GzDecoder::new(&mut input);
        while member.by_ref().take(BYTES_PER_STEP).read_to_end(&mut step)? > 0 {
            io::Write::write_all(&mut output, &step)?;
            step.clear();
            tokio::task::yield_now().await;
        }
    }
    Ok(())
}
