//! Appending to the history. An entry's line is written before its event is published, so that
//! whatever has been said is in the history however docent ends.

use std::collections::BTreeMap;
use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow};
use serde_json::Value;

use super::entry::{Entry, JobInputs, Origin, Record, VERSION, settings_of};
use super::retention::{Limits, Retention};
use super::segment::Segment;
use super::writer::{Batch, Writer};
use crate::api::config::Config;
use crate::api::event::{Event, State};
use crate::api::statement::{Says, Statement};
use crate::capture::Picture;

/// A disk that is nearly full takes some writes, so it is back only after this long without a fault.
const BACK_AFTER: Duration = Duration::from_secs(60);

pub struct Recorder {
    dir: PathBuf,
    limits: Limits,
    run: String,
    keeps_frames: bool,
    settings: BTreeMap<String, Value>,
    /// `None` until the folder has been opened. It is tried again for each event.
    folder: Option<OpenFolder>,
    health: Health,
}

struct OpenFolder {
    next_number: u64,
    /// `None` if the next entry must start another.
    segment: Option<OpenSegment>,
    writer: Writer,
    /// Keeps a second docent out.
    _lock: File,
}

struct OpenSegment {
    segment: Segment,
    events: File,
    began: Instant,
    /// With its pictures counted before compression.
    bytes: u64,
    /// Those that it holds, as long as another entry could name them, with their numbers.
    pictures: Vec<(Weak<Picture>, u32)>,
    picture_count: u32,
}

/// Lines and pictures fail apart, and each must work again for the fault to be over.
#[derive(Default)]
struct Health {
    is_failing: [bool; 2],
    last_fault: Option<(Instant, String)>,
    is_told_lost: bool,
}

#[derive(Clone, Copy)]
enum Part {
    Lines,
    Pictures,
}

impl Recorder {
    /// `None` without `history.dir`.
    pub fn new(config: &Config, run: &str) -> Option<Self> {
        Some(Self {
            dir: config.history.dir()?,
            limits: Limits::of(&config.history),
            run: run.into(),
            keeps_frames: config.history.frames,
            settings: settings_of(config),
            folder: None,
            health: Health::default(),
        })
    }

    /// Goes on with other settings for the engine.
    pub fn note_settings(&mut self, config: &Config) {
        self.settings = settings_of(config);
    }

    /// `record` is of the job that the event came of, if there was one.
    pub fn record(&mut self, event: &Event, record: Option<&Record>) {
        let result = self.append(event, record);
        let context = || format!("cannot write to {}", self.dir.display());
        self.health.note(Part::Lines, result.with_context(context));
    }

    pub fn is_lost(&self) -> bool {
        self.health.is_told_lost
    }

    /// The status to publish, once as a fault begins and once as it ends.
    pub fn news(&mut self) -> Option<Statement> {
        if let Some(OpenFolder { writer, segment, .. }) = &mut self.folder {
            for result in writer.results.try_iter() {
                // No later entry may rely on a picture that is not there.
                segment
                    .iter_mut()
                    .filter(|_| result.is_err())
                    .for_each(|open| open.pictures.clear());
                self.health.note(Part::Pictures, result);
            }
        }
        self.health.news()
    }

    fn append(&mut self, event: &Event, record: Option<&Record>) -> Result<()> {
        let folder = self.folder.take().map_or_else(|| self.open_folder(), Ok)?;
        let OpenFolder { next_number, segment, writer, .. } = self.folder.insert(folder);
        // It is put back only once the line is whole, so nothing is appended to a broken one.
        let kept = segment.take().filter(|open| open.has_room(self.limits));
        let is_new = kept.is_none();
        let create = || OpenSegment::create(Segment::starting_at(*next_number, &self.dir));
        let (mut open, mut new) = (kept.map_or_else(create, Ok)?, Vec::new());
        let mut number = |picture: &Arc<Picture>| open.number_of(picture, &mut new);
        let none = JobInputs::default();
        let record =
            record.map(|record| (record, if self.keeps_frames { &record.inputs } else { &none }));
        let origin = record.map(|(Record { job, intent, .. }, inputs)| Origin {
            job: job.clone(),
            intent: intent.clone(),
            keyframes: inputs
                .keyframes
                .positions
                .iter()
                .zip(&inputs.keyframes.pictures)
                .map(|(&at, picture)| (at, number(picture)))
                .collect(),
            window: inputs.keyframes.len,
            newest: inputs.newest.as_ref().map(&mut number),
            sharpest: inputs.sharpest.as_ref().map(&mut number),
            lacked_detector: inputs.lacked_detector,
            frames_omitted: !self.keeps_frames,
            settings: self.settings.clone(),
        });
        let entry = Entry {
            version: VERSION,
            number: *next_number,
            run: self.run.clone(),
            time: SystemTime::now(),
            event: serde_json::to_value(event)?,
            origin,
            folder: PathBuf::new(),
        };
        let line = serde_json::to_string(&entry)? + "\n";
        *next_number += 1;
        if let Err(error) = open.events.write_all(line.as_bytes()) {
            if is_new {
                std::fs::remove_dir_all(&open.segment.folder).ok();
            }
            return Err(error.into());
        }
        open.bytes += line.len() as u64;
        let has_pictures = !new.is_empty();
        let batch = Batch { segment: open.segment.clone(), pictures: new };
        let is_refused = (has_pictures || is_new) && !writer.offer(batch);
        if is_refused && has_pictures {
            open.pictures.clear();
            self.health.note(Part::Pictures, Err(anyhow!("the disk is too slow for the frames")));
        }
        *segment = Some(open);
        Ok(())
    }

    fn open_folder(&self) -> Result<OpenFolder> {
        private_folders().create(&self.dir)?;
        let lock = File::open(&self.dir)?;
        lock.try_lock().context("another docent is recording there")?;
        let last = Segment::all_in(&self.dir)?.pop();
        let retention = Retention::new(self.dir.clone(), self.limits);
        Ok(OpenFolder {
            next_number: last.map_or(1, |last| last.next_number()),
            segment: None,
            writer: Writer::start(retention, self.limits.segment_span()),
            _lock: lock,
        })
    }
}

impl OpenSegment {
    fn create(segment: Segment) -> Result<Self> {
        private_folders().create(&segment.folder)?;
        let events = File::create_new(segment.events_path())?;
        let (began, pictures) = (Instant::now(), Vec::new());
        Ok(Self { segment, events, began, bytes: 0, pictures, picture_count: 0 })
    }

    /// An operator may have deleted it.
    fn has_room(&self, limits: Limits) -> bool {
        self.bytes < limits.segment_bytes()
            && self.began.elapsed() < limits.segment_span()
            && self.segment.events_path().exists()
    }

    /// Adds `picture` to `new` if the segment does not hold it yet.
    fn number_of(&mut self, picture: &Arc<Picture>, new: &mut Vec<(u32, Arc<Picture>)>) -> u32 {
        self.pictures.retain(|(held, _)| held.strong_count() > 0);
        let wanted = Arc::downgrade(picture);
        if let Some(&(_, number)) = self.pictures.iter().find(|(held, _)| held.ptr_eq(&wanted)) {
            return number;
        }
        self.picture_count += 1;
        self.bytes += picture.rgb().len() as u64;
        self.pictures.push((wanted, self.picture_count));
        new.push((self.picture_count, Arc::clone(picture)));
        self.picture_count
    }
}

impl Health {
    fn note(&mut self, part: Part, result: Result<()>) {
        self.is_failing[part as usize] = result.is_err();
        if let Err(error) = result {
            self.last_fault = Some((Instant::now(), format!("{error:#}")));
        }
    }

    fn news(&mut self) -> Option<Statement> {
        let (at, why) = self.last_fault.as_ref()?;
        if !std::mem::replace(&mut self.is_told_lost, true) {
            return Some(Statement::status_with(
                State::RecorderLost,
                Says::RecorderLost { cause: why.clone() },
            ));
        }
        (self.is_failing == [false; 2] && at.elapsed() >= BACK_AFTER).then(|| {
            *self = Self::default();
            Statement::status(State::RecorderBack)
        })
    }
}

/// Frames show people, so only docent's own user may read them.
fn private_folders() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700).recursive(true);
    builder
}
