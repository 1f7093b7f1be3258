//! Lays a file and `--set` over the defaults one key at a time, so that a fault has a place.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::de::{Deserialize, IntoDeserializer};
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::{Config, HttpConfig};
use crate::api::choice;
use crate::sys::files;

const DEFAULTS: &str = include_str!("../../../config/docent.toml");
const MAX_BYTES: u64 = 1 << 20;
const PATH_KEYS: &[&str] = &[
    "models.dir",
    "capture.ca_file",
    "products.file",
    "packs",
    "venue.dir",
    "history.dir",
    "vlm.weights",
    "scvc.backbone_file",
    "scvc.weights",
    "listening.button",
    "mqtt.ca_file",
];
const SECRET_KEYS: &[&str] = &["http.token", "mqtt.password", "server.token"];
/// Other names that stored files of this format have for a key, each with the key.
const ALIASES: &[(&str, &str)] = &[("capture.check_certificate", "capture.require_ca")];

impl Config {
    /// The defaults, then `file`, then each `KEY=VALUE` of `overrides`.
    pub fn load(file: Option<&Path>, overrides: &[String]) -> Result<Self> {
        let mut layers = Layers(DEFAULTS.parse()?);
        if let Some(path) = file {
            let text = files::read_text(path, MAX_BYTES)?;
            layers
                .apply_file(&text, path.parent().unwrap_or(Path::new("")))
                .map_err(|error| anyhow!("{}, {error:#}", path.display()))?;
        }
        for setting in overrides {
            layers.apply_override(setting).context("--set")?;
        }
        layers.config()
    }

    /// The daemon's address and token alone, so that a typo elsewhere does not keep `stop` from it.
    pub fn load_http(file: Option<&Path>, overrides: &[String]) -> Result<HttpConfig> {
        let text =
            file.map(|path| files::read_text(path, MAX_BYTES)).transpose()?.unwrap_or_default();
        let (mut layers, lines) = (Layers(DEFAULTS.parse()?), Vec::from_iter(text.lines()));
        // After some faults toml reads no further, so each section is parsed alone.
        let texts = lines.chunk_by(|_, next| !next.trim_start().starts_with('['));
        let texts: Vec<String> = texts.map(|lines| lines.join("\n")).collect();
        let sections =
            texts.iter().flat_map(|text| DeTable::parse_recoverable(text).0.into_inner());
        for (section, entries) in sections {
            let DeValue::Table(entries) = entries.into_inner() else { continue };
            for (name, value) in entries {
                let key = canonical(&format!("{}.{}", section.get_ref(), name.get_ref()));
                if key == "http.listen" || key == "http.token" {
                    layers.set(
                        &key,
                        Value::deserialize(value.into_deserializer())?,
                        Path::new(""),
                    )?;
                }
            }
        }
        for setting in overrides {
            layers.apply_override(setting).context("--set")?;
        }
        Ok(layers.config()?.http)
    }

    /// Whether `setting`, as `--set` takes it, gives a token or a password.
    pub fn is_secret_setting(setting: &str) -> bool {
        setting.split_once('=').is_some_and(|(key, _)| SECRET_KEYS.contains(&&*canonical(key)))
    }

    /// The user's config file if there is one, otherwise the system's if there is one.
    pub fn usual_file() -> Option<PathBuf> {
        let folders =
            [super::folders::xdg_dir("XDG_CONFIG_HOME", ".config"), Some("/etc/docent".into())];
        let files = folders.into_iter().flatten().map(|folder| folder.join("docent.toml"));
        files.into_iter().find(|file| file.exists())
    }
}

struct Layers(Table);

impl Layers {
    fn config(&self) -> Result<Config> {
        let parsed: Result<Config, _> = self.0.clone().try_into();
        let config = parsed.map_err(|error| anyhow!("{}", error.message()))?;
        config.check().map_err(|why| anyhow!(why))?;
        Ok(config)
    }

    fn apply_file(&mut self, text: &str, folder: &Path) -> Result<()> {
        let line_at = |offset: usize| text.bytes().take(offset).filter(|&b| b == b'\n').count() + 1;
        let syntax = |error: toml::de::Error| {
            let line = line_at(error.span().map_or(0, |span| span.start));
            anyhow!("line {line}: {}", error.message())
        };
        let places = DeTable::parse(text).map_err(syntax)?;
        let values: Table = text.parse().map_err(syntax)?;
        let mut entries = Vec::new();
        flatten(places.get_ref(), &values, "", &mut entries);
        // The version goes first: a newer file's unknown keys are not its real fault.
        entries.sort_by_key(|(key, offset, _)| (key != "version", *offset));
        let mut seen: Vec<String> = Vec::new();
        for (key, offset, value) in entries {
            let line = line_at(offset);
            if seen.contains(&key) {
                bail!("line {line}: {key} is set twice");
            }
            self.set(&key, value, folder).with_context(|| format!("line {line}"))?;
            seen.push(key);
        }
        Ok(())
    }

    fn apply_override(&mut self, setting: &str) -> Result<()> {
        let Some((key, typed)) = setting.split_once('=') else {
            bail!("{setting:?} is not KEY=VALUE");
        };
        let key = canonical(key);
        let wants_text = self.slot(&key)?.is_str();
        let value = match typed.trim().parse::<Value>() {
            Ok(value) if value.is_str() || !wants_text => value,
            _ => Value::String(typed.to_owned()),
        };
        self.set(&key, value, Path::new(""))
    }

    fn set(&mut self, key: &str, value: Value, folder: &Path) -> Result<()> {
        let slot = self.slot(key)?;
        *slot = match (&*slot, value) {
            (_, Value::String(path)) if PATH_KEYS.contains(&key) && !path.is_empty() => {
                resolve(&path, folder).into()
            }
            (_, Value::Integer(number)) if key == "source" || key == "http.listen" => {
                number.to_string().into()
            }
            (_, secret) if SECRET_KEYS.contains(&key) && !secret.is_str() => {
                bail!("{key} is not text in quotes")
            }
            (_, Value::String(source)) if key == "source" && names_a_file(&source) => {
                resolve(&source, folder).into()
            }
            (_, Value::String(line)) if key == "speech.command" => {
                line.split_whitespace().collect::<Vec<_>>().into()
            }
            (_, Value::Array(list))
                if key == "speech.command" && list.iter().all(Value::is_str) =>
            {
                list.into()
            }
            (Value::Array(_), Value::String(text)) => entries([text].into_iter()),
            (Value::Array(_), Value::Array(list)) if list.iter().all(Value::is_str) => {
                entries(list.iter().filter_map(Value::as_str).map(str::to_owned))
            }
            (Value::Float(_), Value::Integer(number)) => Value::Float(number as f64),
            (Value::Integer(_), Value::Integer(number)) if number < 0 => {
                bail!("{key}: {number} is negative; its default is {slot}")
            }
            (old, new) if old.same_type(&new) => new,
            (old, new) => bail!("{key}: {new} is not {}, such as {old}", kind_of(old)),
        };
        if let Value::Array(list) = slot {
            tidy(key, list, folder);
        }
        self.config().map(drop).with_context(|| key.to_owned())
    }

    fn slot(&mut self, key: &str) -> Result<&mut Value> {
        let known = self.keys();
        let slot = match key.split_once('.') {
            Some((section, name)) => self.0.get_mut(section).and_then(|table| table.get_mut(name)),
            None => self.0.get_mut(key),
        };
        slot.filter(|value| !value.is_table()).with_context(|| {
            let name = |key: &str| key.rsplit('.').next().map(str::to_owned);
            let misplaced = known.iter().filter(|other| name(other) == name(key));
            let guess = choice::nearest(key, misplaced.map(String::as_str))
                .or_else(|| choice::nearest(key, known.iter().map(String::as_str)))
                .unwrap_or_default();
            format!("{key:?} is not a setting; did you mean {guess:?}?")
        })
    }

    fn keys(&self) -> Vec<String> {
        let keys_of = |(name, value): (&String, &Value)| match value.as_table() {
            Some(section) => section.keys().map(|key| format!("{name}.{key}")).collect(),
            None => vec![name.clone()],
        };
        self.0.iter().flat_map(keys_of).collect()
    }
}

/// The key that `typed` names.
fn canonical(typed: &str) -> String {
    let key = typed.trim().to_lowercase();
    ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key, |(_, key)| (*key).into())
}

/// Collects each value with its dotted key and the key's offset in the text.
fn flatten(places: &DeTable, values: &Table, prefix: &str, out: &mut Vec<(String, usize, Value)>) {
    for (name, place) in places {
        let key = canonical(&format!("{prefix}{}", name.get_ref()));
        match (place.get_ref(), values.get(name.get_ref().as_ref())) {
            (DeValue::Table(places), Some(Value::Table(values))) => {
                flatten(places, values, &format!("{key}."), out);
            }
            (_, Some(value)) => out.push((key, name.span().start, value.clone())),
            (_, None) => {}
        }
    }
}

/// A list in which "a, b" is two entries, as whoever typed it meant.
fn entries(typed: impl Iterator<Item = String>) -> Value {
    let parts = |text: String| -> Vec<String> {
        let parts = text.split([',', ';', '\n']).map(str::trim).filter(|part| !part.is_empty());
        parts.map(str::to_owned).collect()
    };
    typed.flat_map(parts).collect::<Vec<_>>().into()
}

/// Puts the entries of the list at `key` in the one form that the rest of docent reads.
fn tidy(key: &str, list: &mut Vec<Value>, folder: &Path) {
    let mut entries = Vec::<String>::new();
    for typed in list.iter() {
        let Some(typed) = typed.as_str() else { return };
        let entry = match key {
            // A region, as in "de-AT", has no pack of its own.
            "languages" => typed.split(['-', '_']).next().unwrap_or_default().to_lowercase(),
            "speech.voice" if typed.contains(['/', '.']) => resolve(typed, folder),
            "speech.voice" => typed.into(),
            _ => return,
        };
        entries.extend(Some(entry).filter(|entry| !entries.contains(entry)));
    }
    *list = entries.into_iter().map(Value::from).collect();
}

fn names_a_file(source: &str) -> bool {
    let camera = source.eq_ignore_ascii_case("auto") || source.bytes().all(|b| b.is_ascii_digit());
    !camera && !source.contains(':')
}

fn resolve(path: &str, folder: &Path) -> String {
    let resolved = match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => folder.join(path),
    };
    resolved.to_string_lossy().into_owned()
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Integer(_) => "a whole number",
        Value::Float(_) => "a number",
        Value::Boolean(_) => "true or false",
        Value::Array(_) => "a list of text in quotes",
        _ => "text in quotes",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::detail::DetailMode;

    fn load(text: &str, overrides: &[&str]) -> Result<Config, String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("docent.toml");
        std::fs::write(&path, text).unwrap();
        let overrides: Vec<_> = overrides.iter().map(|s| s.to_string()).collect();
        Config::load(Some(&path), &overrides).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn the_default_file_holds_exactly_the_settings() {
        let written = Table::try_from(Config::load(None, &[]).unwrap()).unwrap();
        assert_eq!(written, DEFAULTS.parse::<Table>().unwrap());
    }

    #[test]
    fn later_layers_win() {
        let file = "\u{feff}Detail = 'HIGH'\r\nsource = 2\r\n[window]\r\nfps = 5\r\nframes = 9";
        let config = load(file, &["window.frames=10"]).unwrap();
        assert_eq!(config.detail, DetailMode::High);
        assert_eq!(config.source, "2");
        assert_eq!((config.window.fps, config.window.frames), (5.0, 10));
    }

    #[test]
    fn the_daemons_address_is_read_past_a_fault_in_any_other_section() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let http = |text: &str| {
            std::fs::write(&file, text).unwrap();
            Config::load_http(Some(file.path()), &[]).map_err(|error| format!("{error:#}"))
        };
        let sound = "[HTTP]\nlisten = 9123\ntoken = 'sesame'";
        let wanted = load(sound, &[]).map(|config| config.http);
        for fault in [
            "detial = 'low'",
            "source = ",
            "detail = 'low",
            "threads = 1x",
            "[window",
            "oops",
            "a = [1,",
        ] {
            assert_eq!(http(&format!("{fault}\n{sound}")), wanted, "{fault}");
            assert_eq!(http(&format!("{sound}\n{fault}")), wanted, "{fault}");
        }
        assert_eq!(http("http.listen = 9123\nsource = \nhttp.token = 'sesame'"), wanted);
        assert!(http("http.listen = 'nowhere'").unwrap_err().contains("http.listen"));
    }

    #[test]
    fn a_list_is_read_however_it_is_typed() {
        for (file, set) in [
            ("wording.never_say = ['gun', 'hot dog']", &[][..]),
            ("wording.never_say = ['gun, hot dog', '']", &[]),
            ("", &["wording.never_say=gun,hot dog"]),
        ] {
            assert_eq!(load(file, set).unwrap().wording.never_say, ["gun", "hot dog"]);
        }
        assert!(load("wording.never_say = [1]", &[]).unwrap_err().contains("line 1"));
    }

    #[test]
    fn paths_are_relative_to_the_file_that_holds_them() {
        let config = load("source='a.mp4'\nscvc.weights='w'", &["models.dir=7"]).unwrap();
        let folder = Path::new(&config.source).parent().unwrap();
        assert!(folder.is_absolute());
        assert_eq!(config.scvc.weights(), Some(folder.join("w")));
        assert_eq!(config.models.dir().unwrap(), Path::new("7"));
    }

    #[test]
    fn a_fault_names_its_line_and_the_nearest_choice() {
        for (text, line, hint) in [
            ("\ndetial = 'low'", 2, "did you mean \"detail\""),
            ("detail = 'hihg'", 1, "did you mean \"high\""),
            ("[scvc]\n\nbackbone = 'resnet-18'", 3, "did you mean \"resnet18\""),
            ("[windw]\nframes = 3", 2, "did you mean \"window.frames\""),
            ("[window]\ndetail = 'low'", 2, "did you mean \"detail\""),
            ("[window]\nfps = 0", 2, "nearest valid value is 0.5"),
            ("[window]\nfps = nan", 2, "nearest valid value"),
            ("[window]\nframes = 'many'", 2, "not a whole number, such as 80"),
            ("[window]\nframes = -1", 2, "negative"),
            ("detail = 'low'\nDETAIL = 'high'", 2, "set twice"),
            ("novel = 1\nversion = 2", 2, "reads version 1, not 2"),
            ("\n\ndetail = low", 3, "quoted"),
        ] {
            let error = load(text, &[]).unwrap_err();
            assert!(error.contains(&format!("docent.toml, line {line}:")), "{error}");
            assert!(error.contains(hint), "{error}");
        }
        assert!(load("", &["device=cdua"]).unwrap_err().contains("mean \"cuda\""));
        assert!(load("", &["device"]).unwrap_err().contains("KEY=VALUE"));
    }
}
