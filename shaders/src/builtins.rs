//! WGSL's built-in functions for shared code to call in Rust, and twins of those in builtins.wgsl.

use std::ops::{Add, Mul, Sub};

pub use glam::{Vec2, Vec3, Vec4, vec2 as vec2f, vec3 as vec3f, vec4 as vec4f};

/// Adding this leaves a number's nearest integer in the low bits of the sum.
pub const ROUNDING_BIAS: f32 = (1 << 23) as f32;

/// A scalar or a vector.
pub trait Float:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self> + Sized
{
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
    fn inner(self, other: Self) -> f32;
}

/// Unlike `f32::min` and `f32::max`, each of these is one instruction. NaN gives `other`.
impl Float for f32 {
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        if self < other { self } else { other }
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    #[inline(always)]
    fn inner(self, other: Self) -> f32 {
        self * other
    }
}

macro_rules! vectors {
    ($($vector:ty),*) => {$(
        impl Float for $vector {
            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }

            #[inline(always)]
            fn inner(self, other: Self) -> f32 {
                self.dot(other)
            }
        }
    )*};
}

vectors!(Vec2, Vec3, Vec4);

macro_rules! inlined {
    ($($function:item)*) => { $(#[inline(always)] $function)* };
}

inlined! {
    pub fn abs(value: f32) -> f32 { value.abs() }
    pub fn sqrt(value: f32) -> f32 { value.sqrt() }
    pub fn min<T: Float>(a: T, b: T) -> T { a.lesser(b) }
    pub fn max<T: Float>(a: T, b: T) -> T { a.greater(b) }
    /// Unlike `f32::clamp`, this has no panic to check for and turns NaN into `low`.
    pub fn clamp(value: f32, low: f32, high: f32) -> f32 { min(max(value, low), high) }
    pub fn saturate(value: f32) -> f32 { clamp(value, 0.0, 1.0) }
    pub fn mix<T: Float>(a: T, b: T, t: f32) -> T { a + (b - a) * t }
    pub fn dot<T: Float>(a: T, b: T) -> f32 { a.inner(b) }
    pub fn length<T: Float>(vector: T) -> f32 { dot(vector, vector).sqrt() }
    pub fn normalize<T: Float>(vector: T) -> T { vector * length(vector).recip() }
    pub fn select<T>(unless: T, when: T, condition: bool) -> T { if condition { when } else { unless } }

    /// For numbers from 0 to 2²³. On the oldest x86-64, which is what we build for, `round` is a
    /// library call and `as` takes several instructions.
    pub fn rounded(value: f32) -> u32 { (value + ROUNDING_BIAS).to_bits() & 0x7f_ffff }
    pub fn xy(vector: Vec3) -> Vec2 { vector.truncate() }
    pub fn perp(vector: Vec2) -> Vec2 { vector.perp() }
    pub fn with_z(vector: Vec3, z: f32) -> Vec3 { vector.with_z(z) }
    pub fn with_w(vector: Vec4, w: f32) -> Vec4 { vector.with_w(w) }
}
