//! Reads a `Config` through serde. Users have stored these forms, so none of them may change.
//!
//! Every field is plain but `view_distance`. It is written as a number, and JSON's writers put
//! `null` for an infinite one. So it is read as a number or as nothing, wherever the format can say
//! which it holds.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Unexpected, Visitor};

use super::Config;

/// The fields of version 1. A setting that is added to `Config` fails to compile here, because a
/// format without names could not read its older forms any more.
macro_rules! version_1 {
    ($name:ident, $read_distance:literal) => {
        #[derive(serde::Deserialize)]
        #[serde(remote = "Config", default = "Config::default", deny_unknown_fields)]
        struct $name {
            #[serde(deserialize_with = $read_distance)]
            view_distance: f32,
            cap: usize,
            priority_decay: f32,
            max_priority: f32,
            hysteresis: f32,
            delta_capacity: usize,
            workers: usize,
            max_entities: usize,
            max_players: usize,
            max_zones: usize,
            max_overrides: usize,
            max_batch: usize,
        }
    };
}
version_1!(ByName, "named_distance");
version_1!(ByPosition, "positional_distance");

macro_rules! list_names {
    ($($(#[doc = $doc:literal])* $name:ident, $with:ident: $type:ty = $default:expr;)*) => {
        &[$(stringify!($name)),*]
    };
}

impl<'de> Deserialize<'de> for Config {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_struct("Config", super::with_settings!(list_names), ConfigVisitor)
    }
}

struct ConfigVisitor;

impl<'de> Visitor<'de> for ConfigVisitor {
    type Value = Config;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("struct Config")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Config, A::Error> {
        ByName::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, fields: A) -> Result<Config, A::Error> {
        ByPosition::deserialize(SeqAccessDeserializer::new(fields))
    }
}

/// A format that names its fields also says what each holds. Asking for an option would not do,
/// since RON then refuses the bare number that was written.
fn named_distance<'de, D: Deserializer<'de>>(input: D) -> Result<f32, D::Error> {
    input.deserialize_any(DistanceVisitor)
}

/// Binary formats such as postcard and bincode hold only a number's bytes, and must be told its
/// type.
fn positional_distance<'de, D: Deserializer<'de>>(input: D) -> Result<f32, D::Error> {
    if input.is_human_readable() {
        input.deserialize_option(DistanceVisitor)
    } else {
        input.deserialize_f32(DistanceVisitor)
    }
}

struct DistanceVisitor;

impl<'de> Visitor<'de> for DistanceVisitor {
    type Value = f32;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a view distance: a number, or null for no limit")
    }

    fn visit_f64<E>(self, distance: f64) -> Result<f32, E> {
        Ok(distance as f32)
    }

    fn visit_i64<E>(self, distance: i64) -> Result<f32, E> {
        Ok(distance as f32)
    }

    fn visit_u64<E>(self, distance: u64) -> Result<f32, E> {
        Ok(distance as f32)
    }

    fn visit_unit<E>(self) -> Result<f32, E> {
        Ok(f32::INFINITY)
    }

    fn visit_none<E>(self) -> Result<f32, E> {
        Ok(f32::INFINITY)
    }

    fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<f32, D::Error> {
        f32::deserialize(input)
    }

    /// Query strings and environment variables hold only text.
    fn visit_str<E: Error>(self, text: &str) -> Result<f32, E> {
        text.trim().parse().map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }

    /// Some readers wrap the text in a map, under a reserved key: those of XML, beside an element's
    /// attributes, and serde_json with its feature `arbitrary_precision`.
    fn visit_map<A: MapAccess<'de>>(self, mut wrapper: A) -> Result<f32, A::Error> {
        let mut text = None;
        while let Some((key, value)) = wrapper.next_entry::<String, String>()? {
            if key.starts_with(['$', '#']) {
                text = Some(value);
            }
        }
        let text = text.ok_or_else(|| Error::invalid_type(Unexpected::Map, &self))?;
        self.visit_str(&text)
    }
}
