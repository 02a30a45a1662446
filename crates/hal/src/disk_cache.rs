//! Compiled kernels on disk. Any fault here only costs the time to compile again.
//!
//! A file is `MAGIC`, a checksum of the rest, the length of the key, the key and the binary. It holds
//! the whole key, so a clash of file names is a miss and never a wrong kernel. Files appear by
//! renaming, so processes can share the folder. A binary is code, so a folder or file that another
//! user could have written is not used.

use std::fs::{self, DirBuilder, Metadata, OpenOptions};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

const MAGIC: &[u8; 8] = b"papilio1";
const SUFFIX: &str = ".papilio-kernel";
const MAX_FILE_BYTES: u64 = 64 << 20;
/// When the folder holds more than this, the oldest files go.
const MAX_FOLDER_BYTES: u64 = 512 << 20;

pub(crate) struct DiskCache {
    folder: PathBuf,
    warning: Once,
    pruning: Once,
}

impl DiskCache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, warning: Once::new(), pruning: Once::new() }
    }

    /// `PAPILIO_CACHE_DIR` (none if that is empty), or else a folder in the user's cache.
    pub fn default_folder() -> Option<PathBuf> {
        if let Some(folder) = std::env::var_os("PAPILIO_CACHE_DIR") {
            return (!folder.is_empty()).then(|| folder.into());
        }
        let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let caches = absolute("XDG_CACHE_HOME").or_else(|| absolute("LOCALAPPDATA"));
        Some(caches.or_else(|| Some(absolute("HOME")?.join(".cache")))?.join("papilio"))
    }

    pub fn read(&self, key: &str) -> Option<Vec<u8>> {
        expect_private(&fs::metadata(&self.folder).ok()?).ok()?;
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        options.custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        let file = options.read(true).open(self.path(key, "")).ok()?;
        // Asked of the open file, so that nothing can be swapped in after the check.
        let metadata =
            file.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES)?;
        expect_private(&metadata).ok()?;
        let mut contents = Vec::with_capacity(metadata.len() as usize);
        file.take(MAX_FILE_BYTES).read_to_end(&mut contents).ok()?;
        decode(&contents, key).map(<[u8]>::to_vec)
    }

    /// Stores a binary, which is not even asked for unless the folder can be used.
    pub fn write(&self, key: &str, binary: impl FnOnce() -> Option<Vec<u8>>) {
        let outcome = self.prepare_folder().and_then(|()| binary().map_or(Ok(()), |binary| self.replace(key, &binary)));
        if let Err(error) = outcome {
            let folder = self.folder.display();
            self.warning.call_once(|| tracing::warn!("compiled kernels are not being saved in {folder}: {error}"));
        }
    }

    fn prepare_folder(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        builder.mode(0o700);
        builder.recursive(true).create(&self.folder)?;
        expect_private(&fs::metadata(&self.folder)?)?;
        self.pruning.call_once(|| drop(self.prune(MAX_FOLDER_BYTES)));
        Ok(())
    }

    fn replace(&self, key: &str, binary: &[u8]) -> io::Result<()> {
        static WRITES: AtomicU64 = AtomicU64::new(0);
        // Containers that share a folder can have equal process ids, hence the time.
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let unique = format!("-{}-{}-{time}", std::process::id(), WRITES.fetch_add(1, Ordering::Relaxed));
        let partial = self.path(key, &unique);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        options.mode(0o600);
        let mut file = options.write(true).create_new(true).open(&partial)?;
        let written = file.write_all(&encode(key, binary));
        drop(file);
        written.and_then(|()| fs::rename(&partial, self.path(key, ""))).inspect_err(|_| drop(fs::remove_file(&partial)))
    }

    /// Removes the oldest of our own files until they take at most `max_bytes`.
    fn prune(&self, max_bytes: u64) -> io::Result<()> {
        let entries = fs::read_dir(&self.folder)?.flatten();
        let ours = entries.filter(|entry| entry.file_name().to_string_lossy().ends_with(SUFFIX));
        let mut files: Vec<_> = ours.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
        files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
        let mut total = 0;
        for (metadata, path) in files {
            total += metadata.len();
            if total > max_bytes {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    fn path(&self, key: &str, unique: &str) -> PathBuf {
        self.folder.join(format!("{:016x}{unique}{SUFFIX}", digest(key.as_bytes())))
    }
}

#[cfg(unix)]
fn expect_private(metadata: &Metadata) -> io::Result<()> {
    // SAFETY: `geteuid` has no preconditions.
    let owned = [0, unsafe { libc::geteuid() }].contains(&metadata.uid());
    match owned && metadata.mode() & 0o022 == 0 {
        true => Ok(()),
        false => Err(io::Error::other("other users can write there")),
    }
}

#[cfg(not(unix))]
fn expect_private(_: &Metadata) -> io::Result<()> {
    Ok(())
}

/// A 64-bit hash. Another release of Rust may hash differently, which only makes misses.
pub(crate) fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

fn encode(key: &str, binary: &[u8]) -> Vec<u8> {
    let body = [&(key.len() as u64).to_le_bytes(), key.as_bytes(), binary].concat();
    [MAGIC, &digest(&body).to_le_bytes(), &body[..]].concat()
}

fn decode<'a>(contents: &'a [u8], key: &str) -> Option<&'a [u8]> {
    let (checksum, body) = contents.strip_prefix(MAGIC)?.split_first_chunk()?;
    let binary = body.strip_prefix(&(key.len() as u64).to_le_bytes())?.strip_prefix(key.as_bytes())?;
    (digest(body) == u64::from_le_bytes(*checksum)).then_some(binary)
}
