//! The choice of vector instructions.

use std::fmt;

use fearless_simd::Level;
use fearless_simd::prelude::*;

/// A set of vector instructions that this processor has.
///
/// The best one is chosen at run time. Every level gives the same results, so another is of use
/// only for testing and measuring.
#[derive(Clone, Copy)]
pub struct VectorLevel {
    pub(crate) level: Level,
}

impl VectorLevel {
    /// The widest level, which is the default.
    #[inline]
    pub fn best() -> Self {
        Self { level: Level::new() }
    }

    /// Every level that can run here, the best first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let lower = [
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            best.as_sse2().map(Level::Sse2),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let lower = [None];
        let levels = [best].into_iter().chain(lower.into_iter().flatten());
        let mut levels: Vec<Self> = levels.map(|level| Self { level }).collect();
        levels.dedup();
        levels
    }

    /// How many 32-bit values one vector holds.
    pub(crate) fn lanes(self) -> usize {
        fn lanes_of<S: Simd>(_: S) -> usize {
            S::u32s::LEN
        }
        fearless_simd::dispatch!(self.level, simd => lanes_of(simd))
    }
}

impl Default for VectorLevel {
    fn default() -> Self {
        Self::best()
    }
}

impl PartialEq for VectorLevel {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.level) == std::mem::discriminant(&other.level)
    }
}

impl Eq for VectorLevel {}

impl fmt::Display for VectorLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.level {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => "AVX-512",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => "AVX2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse4_2(_) => "SSE4.2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse2(_) => "SSE2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "NEON",
            _ => "portable",
        })
    }
}

impl fmt::Debug for VectorLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Runs a kernel compiled for a `VectorLevel`. Whatever it calls must be `#[inline(always)]`, or
/// that part is compiled without the level's instructions. Use it only in functions that do not
/// depend on the user's types, or every user's crate compiles the kernel again for each level.
macro_rules! vectorized {
    ($level:expr, $simd:pat => $kernel:expr) => {
        $crate::sync::with_stack(
            #[inline(always)]
            || fearless_simd::dispatch!($level.level, $simd => $kernel),
        )
    };
}
pub(crate) use vectorized;
