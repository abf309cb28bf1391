//! An id as the file has it.

use std::fmt;

use super::number::is_missing;

/// `7`, `07` and `7.0` are one number. Numbers sort before text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name {
    Number(i128),
    Text(String),
}

impl Name {
    pub fn to_u64(&self) -> Option<u64> {
        if let Self::Number(number) = self { u64::try_from(*number).ok() } else { None }
    }

    /// Whether it is what some tools write for a row with no id, such as `NA`.
    pub fn is_missing_mark(&self) -> bool {
        matches!(self, Self::Text(text) if is_missing(text))
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
        if let (Ok(number), true) = (whole.parse(), fraction.bytes().all(|digit| digit == b'0')) {
            return Ok(Self::Number(number));
        }
        let Some((digits, exponent)) =
            text.split_once(['e', 'E']).filter(|parts| parts.1.starts_with('+'))
        else {
            return Ok(Self::Text(text.into()));
        };
        // NumPy writes whole numbers in full this way, while a spreadsheet rounds long ones.
        match (text.replace(',', ".").parse::<f64>(), exponent.parse::<usize>()) {
            (Ok(number), Ok(exponent))
                if number.fract() == 0.0 && exponent < 15 && digits.len() > exponent + 1 =>
            {
                Ok(Self::Number(number as i128))
            }
            (Ok(_), _) => Err(format!(
                "{text:?} has lost digits to scientific notation; save the ids as text"
            )),
            _ => Ok(Self::Text(text.into())),
        }
    }

    pub fn to_json_string(&self) -> String {
        serde_json::Value::from(self.to_string()).to_string()
    }

    /// A number is written in full, however long it is.
    pub fn to_json(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(_) => self.to_json_string(),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
