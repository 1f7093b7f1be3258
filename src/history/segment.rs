//! A folder of the history, named for the number of its first entry.

use std::fs;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;

use super::entry::{Entry, VERSION};
use super::migration;

const PREFIX: &str = "segment-";
const DIGITS: usize = 12;
/// Far more than any entry has.
const MAX_LINE_BYTES: u64 = 4 << 20;

#[derive(Clone, PartialEq)]
pub struct Segment {
    pub first: u64,
    pub folder: PathBuf,
}

impl Segment {
    pub fn starting_at(first: u64, dir: &Path) -> Self {
        Self { first, folder: dir.join(format!("{PREFIX}{first:0DIGITS$}")) }
    }

    /// Oldest first. Whatever else is in `dir` is not docent's, and is never touched.
    pub fn all_in(dir: &Path) -> io::Result<Vec<Self>> {
        let mut segments = Vec::new();
        for found in dir.read_dir()? {
            let (found, number) = (found?, |name: &str| name.strip_prefix(PREFIX)?.parse().ok());
            let first = found.file_name().to_str().and_then(number);
            let segment = first.map(|first| Self::starting_at(first, dir));
            let is_folder = found.file_type().is_ok_and(|kind| kind.is_dir());
            segments.extend(segment.filter(|segment| is_folder && segment.folder == found.path()));
        }
        segments.sort_by_key(|segment| segment.first);
        Ok(segments)
    }

    pub fn events_path(&self) -> PathBuf {
        self.folder.join("events.jsonl")
    }

    pub fn last_written(&self) -> SystemTime {
        let file = self.events_path().metadata().or_else(|_| self.folder.metadata());
        file.and_then(|file| file.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
    }

    /// What it takes on the disk, where a small file still takes a whole block.
    pub fn bytes(&self) -> u64 {
        let files = self.folder.read_dir().into_iter().flatten().flatten();
        let all = files.map(|file| file.metadata()).chain([self.folder.metadata()]);
        all.flatten().map(|file| file.len().max(512 * file.blocks())).sum()
    }

    /// The number after that of its last line, even if the line cannot be read.
    pub fn next_number(&self) -> u64 {
        let lines = fs::read(self.events_path()).unwrap_or_default();
        self.first + lines.split_inclusive(|&byte| byte == b'\n').count().max(1) as u64
    }

    /// Gives `take` each line in turn, and holds only that one. A last line that was cut short is left out.
    pub fn each_line(&self, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        let mut file = match fs::File::open(self.events_path()) {
            // The recorder may have just deleted it.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            file => BufReader::new(file?),
        };
        let mut line = Vec::new();
        while (&mut file).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
            if line.ends_with(b"\n") || file.skip_until(b'\n')? > 0 {
                take(&line);
            }
            line.clear();
        }
        Ok(())
    }

    /// A bad line is left out with a warning.
    pub fn entries(&self) -> Vec<Entry> {
        let (mut entries, mut fault, mut number) = (Vec::new(), None, 0);
        let read = self.each_line(|line| {
            number += 1;
            match parse(line) {
                Ok(entry) => entries.push(Entry { folder: self.folder.clone(), ..entry }),
                Err(why) => drop(fault.get_or_insert(format!("line {number} {why}"))),
            }
        });
        let path = self.events_path();
        read.err().iter().for_each(|error| log::warn!("cannot read {}: {error}", path.display()));
        fault.iter().for_each(|fault| log::warn!("{}: {fault}, and is left out", path.display()));
        entries
    }
}

fn parse(line: &[u8]) -> Result<Entry, String> {
    let mut line: Value = serde_json::from_slice(line).map_err(|_| "is damaged")?;
    if line["version"] == 1 {
        migration::from_version_1(&mut line);
    } else if line["version"] != VERSION {
        return Err(format!("has version {}, which this docent cannot read", line["version"]));
    }
    serde_json::from_value(line).map_err(|_| "is damaged".into())
}
