//! Sixteen lanes of arithmetic, on whatever vectors the CPU has.
//!
//! The lane count is fixed and no estimate instruction is used, so every CPU with fused
//! multiply-add gives the same bits. Everything here must inline into a `vectorize` call.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};
use std::ops::{Add, Mul, Sub};
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, mask32x16, u32x16};
use glam::Vec3;

pub const LANES: usize = 16;
/// A bit for each lane.
pub const ALL_LANES: u64 = (1 << LANES) - 1;

pub type Floats<S> = f32x16<S>;
pub type Mask<S> = mask32x16<S>;

/// The widest vectors that the CPU has, or narrower ones that `FLUXLINE_SIMD` names for a benchmark.
#[inline]
pub fn simd_level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let forced = match std::env::var("FLUXLINE_SIMD").as_deref() {
            #[cfg(target_arch = "x86_64")]
            Ok("avx2") => Level::new().as_avx2().map(Level::Avx2),
            #[cfg(target_arch = "x86_64")]
            Ok("sse4.2") => Level::new().as_sse4_2().map(Level::Sse4_2),
            Ok("baseline") => Some(Level::baseline()),
            _ => None,
        };
        forced.unwrap_or_else(Level::new)
    });
    *LEVEL
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::splat(simd, value)
}

/// The set bits of a mask, lowest first.
pub fn lanes_of(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % LANES);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// Starts to bring a value into the cache, where stable Rust can ask for that.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of::<T>()).step_by(64).chain([size_of::<T>() - 1]) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let address = std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset);
        // SAFETY: every x86-64 CPU has the instruction, and it faults on no address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address) };
    }
}

/// x^(−3/2) to 3 parts in 10⁷, at twice the speed of a square root and a division. The fast inverse
/// square root gives 1/√x to 3.5%, and a Chebyshev fit in the residual corrects its cube.
#[inline(always)]
pub fn rsqrt_cubed<S: Simd>(x: Floats<S>) -> Floats<S> {
    let estimate = Floats::from_bits(u32x16::splat(x.simd, 0x5f37_5a86) - (x.to_bits() >> 1));
    let square = estimate * estimate;
    let residual = x.mul_sub(square, 1.0);
    let correction = residual.mul_add(2.467_533, -2.203_340_8).mul_add(residual, 1.875_016_9);
    estimate * square * correction.mul_add(residual, -1.499_981_5).mul_add(residual, 1.0)
}

/// The natural logarithm of a positive normal number, to about 10⁻⁷.
#[inline(always)]
pub fn ln<S: Simd>(x: Floats<S>) -> Floats<S> {
    let exponent = (x.to_bits() - std::f32::consts::FRAC_1_SQRT_2.to_bits()).cast_signed() >> 23;
    let mantissa = Floats::from_bits(x.to_bits() - (exponent << 23).cast_unsigned());
    let t = (mantissa - 1.0) / (mantissa + 1.0);
    let t2 = t * t;
    let series = t2.mul_add(2.0 / 7.0, 2.0 / 5.0).mul_add(t2, 2.0 / 3.0).mul_add(t2, 2.0);
    exponent.to_float::<Floats<S>>().mul_add(std::f32::consts::LN_2, t * series)
}

/// ln(1 + x) for x ≥ 0, which keeps its digits where x is small.
#[inline(always)]
pub fn ln_1p<S: Simd>(x: Floats<S>) -> Floats<S> {
    let sum = x + 1.0;
    ln(sum) + (x - (sum - 1.0)) / sum
}

/// The angle of (x, y) to about 2 parts in 10⁷, and zero at the origin.
#[inline(always)]
pub fn atan2<S: Simd>(y: Floats<S>, x: Floats<S>) -> Floats<S> {
    let (low, high) = (x.abs().min(y.abs()), x.abs().max(y.abs()).max(f32::MIN_POSITIVE));
    let is_wide = low.simd_gt(high * 0.414_213_57);
    let t = is_wide.select(low - high, low) / is_wide.select(low + high, high);
    let mut series = splat(x.simd, 0.0);
    for term in [-15.0f32, 13.0, -11.0, 9.0, -7.0, 5.0, -3.0, 1.0] {
        series = series.mul_add(t * t, term.recip());
    }
    let angle = is_wide.select(t.mul_add(series, FRAC_PI_4), t * series);
    let angle = y.abs().simd_gt(x.abs()).select(-angle + FRAC_PI_2, angle);
    x.simd_lt(0.0).select(-angle + PI, angle).copysign(y)
}

/// A vector in each lane.
#[derive(Clone, Copy)]
pub struct Vectors<S: Simd> {
    pub x: Floats<S>,
    pub y: Floats<S>,
    pub z: Floats<S>,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn splat(simd: S, [x, y, z]: [f32; 3]) -> Self {
        Self { x: splat(simd, x), y: splat(simd, y), z: splat(simd, z) }
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, [0.0; 3])
    }

    #[inline(always)]
    pub fn load(simd: S, [x, y, z]: [&[f32; LANES]; 3]) -> Self {
        let (x, y) = (Floats::load_array_ref(simd, x), Floats::load_array_ref(simd, y));
        Self { x, y, z: Floats::load_array_ref(simd, z) }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x[lane], self.y[lane], self.z[lane])
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, value: Vec3) {
        [self.x[lane], self.y[lane], self.z[lane]] = value.to_array();
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        self.dot_plus(other, 0.0)
    }

    #[inline(always)]
    pub fn dot_plus(self, other: Self, extra: f32) -> Floats<S> {
        self.z.mul_add(other.z, self.y.mul_add(other.y, self.x.mul_add(other.x, extra)))
    }

    #[inline(always)]
    pub fn length(self) -> Floats<S> {
        self.dot(self).sqrt()
    }

    /// `self × scale + base`.
    #[inline(always)]
    pub fn mul_add(self, scale: impl SimdInto<Floats<S>, S>, base: Self) -> Self {
        let scale = scale.simd_into(self.x.simd);
        Self {
            x: self.x.mul_add(scale, base.x),
            y: self.y.mul_add(scale, base.y),
            z: self.z.mul_add(scale, base.z),
        }
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        let (x, y) = (mask.select(yes.x, no.x), mask.select(yes.y, no.y));
        Self { x, y, z: mask.select(yes.z, no.z) }
    }
}

impl<S: Simd> Add for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<S: Simd> Sub for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<S: Simd> Mul<Floats<S>> for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, scale: Floats<S>) -> Self {
        Self { x: self.x * scale, y: self.y * scale, z: self.z * scale }
    }
}

/// Runs an expression with the CPU features that `$simd` proves.
macro_rules! vectorized {
    ($simd:expr, $body:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $body,
        )
    };
}

pub(crate) use vectorized;

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;

    #[test]
    fn powers_and_logarithms_are_as_good_as_f32() {
        for x in (-4000..4000).map(|step| 1.011f32.powi(step)) {
            let (power, log) = dispatch!(Level::new(), simd => {
                (rsqrt_cubed(splat(simd, x))[0], ln(splat(simd, x))[0])
            });
            let (x, power, log) = (f64::from(x), f64::from(power), f64::from(log));
            assert!((power * x.powf(1.5) - 1.0).abs() < 6e-7, "{x}");
            assert!((log - x.ln()).abs() < 2e-7 * x.ln().abs().max(1.0), "{x}");
        }
    }
}
