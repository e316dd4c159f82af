//! One declaration for each constant and struct that Rust and CUDA share.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

/// A type as CUDA C++ spells it.
pub trait CudaType {
    fn cuda_name() -> String;
}

macro_rules! cuda_names {
    ($($rust:ty => $name:literal),+) => {
        $(impl CudaType for $rust {
            fn cuda_name() -> String {
                $name.into()
            }
        })+
    };
}

cuda_names!(u8 => "unsigned char", i32 => "int", u32 => "unsigned", usize => "int", f32 => "float");
cuda_names!(u16 => "unsigned short", u64 => "unsigned long long");
cuda_names!(f64 => "double", [f64; 3] => "double3");
cuda_names!([f32; 2] => "float2", [f32; 3] => "float3", [f32; 4] => "float4");
cuda_names!([f32; 6] => "Array<float, 6>", [f32; 16] => "Array<float, 16>");
cuda_names!([i32; 2] => "Array<int, 2>", [u32; 2] => "Array<unsigned, 2>", [u32; 5] => "Array<unsigned, 5>");
cuda_names!([u32; 13] => "Array<unsigned, 13>", [u32; 16] => "Array<unsigned, 16>");

impl<T, const INNER: usize, const OUTER: usize> CudaType for [[T; INNER]; OUTER]
where
    [T; INNER]: CudaType,
{
    fn cuda_name() -> String {
        format!("Array<{}, {OUTER}>", <[T; INNER]>::cuda_name())
    }
}

/// The device address of an array of `T`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Ptr<T>(u64, PhantomData<T>);

impl<T> Ptr<T> {
    pub const NULL: Self = Self::new(0);

    pub const fn new(address: u64) -> Self {
        Self(address, PhantomData)
    }

    pub const fn address(self) -> u64 {
        self.0
    }

    pub const fn cast<U>(self) -> Ptr<U> {
        Ptr::new(self.0)
    }

    /// The address `count` elements further on.
    pub const fn offset(self, count: usize) -> Self {
        Self::new(self.0 + (count * size_of::<T>()) as u64)
    }
}

impl<T: CudaType> CudaType for Ptr<T> {
    fn cuda_name() -> String {
        format!("{}*", T::cuda_name())
    }
}

/// Declares constants, `f32` tables and structs in Rust, and `header()` to declare them in CUDA.
/// Each struct's size is asserted on the CUDA side, and `Pod` rules out padding.
macro_rules! shared {
    (
        constants {
            $($(#[doc = $const_doc:literal])* $constant:ident: $type:ty = $value:expr;)*
        }
        $(tables {
            $($(#[doc = $table_doc:literal])* $table:ident: [f32; $len:expr] = $values:expr;)*
        })?
        $($(#[doc = $doc:literal])* struct $name:ident $(align($align:literal))? {
            $($(#[doc = $field_doc:literal])* $field:ident: $field_type:ty,)+
        })*
    ) => {
        $($(#[doc = $const_doc])* pub const $constant: $type = $value;)*
        $($($(#[doc = $table_doc])* pub const $table: [f32; $len] = $values;)*)?
        $(
            $(#[doc = $doc])*
            #[repr(C)]
            #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
            pub struct $name {
                $($(#[doc = $field_doc])* pub $field: $field_type,)+
            }

            impl $crate::layout::CudaType for $name {
                fn cuda_name() -> String {
                    stringify!($name).into()
                }
            }
        )*

        pub(crate) fn header() -> String {
            use $crate::layout::CudaType;
            [
                $(format!(
                    "constexpr {} {} = {:?};\n",
                    <$type>::cuda_name(), stringify!($constant), $constant
                ),)*
                $($(format!(
                    "__constant__ const float {}[] = {{{}}};\n",
                    stringify!($table), $table.map(|value| format!("{value:?}f")).join(", ")
                ),)*)?
                $(format!(
                    "struct {1} {0} {{\n{2}}};\nstatic_assert(sizeof({0}) == {3});\n",
                    stringify!($name),
                    concat!($("alignas(", $align, ")")?),
                    [$(format!("    {} {};\n", <$field_type>::cuda_name(), stringify!($field))),+]
                        .concat(),
                    size_of::<$name>()
                ),)*
            ]
            .concat()
        }
    };
}

pub(crate) use shared;
