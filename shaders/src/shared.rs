//! Code that is written once, and is both Rust and WGSL.

/// Declares constants, structs and functions in Rust, and `wgsl()`, which gives them in WGSL.
///
/// A function's body keeps to what the two languages have in common: `let`, `if`, `return`,
/// operators, fields, and calls to [`crate::builtins`] or to other shared functions. A struct is
/// made by calling its name.
macro_rules! shared {
    (@ [$($text:expr,)*]) => {
        pub(crate) fn wgsl() -> String {
            [$($text.to_owned()),*].join("\n") + "\n"
        }
    };
    (@ [$($text:tt)*]
        $(#[$meta:meta])* $vis:vis const $name:ident: $kind:ty = $value:expr;
        $($rest:tt)*
    ) => {
        $(#[$meta])* $vis const $name: $kind = $value;
        shared!(@ [$($text)*
            format!("const {}: {} = {:?};", stringify!($name), stringify!($kind), $name),
        ] $($rest)*);
    };
    (@ [$($text:tt)*]
        $(#[$meta:meta])* $vis:vis struct $name:ident {
            $($(#[$field_meta:meta])* $field:ident: $kind:ty,)*
        }
        $($rest:tt)*
    ) => {
        $(#[$meta])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        $vis struct $name { $($(#[$field_meta])* pub $field: $kind,)* }

        #[allow(non_snake_case, dead_code, clippy::too_many_arguments)]
        #[doc(hidden)]
        #[inline(always)]
        $vis fn $name($($field: $kind),*) -> $name {
            $name { $($field),* }
        }
        shared!(@ [$($text)* stringify!(struct $name { $($field: $kind,)* }),] $($rest)*);
    };
    (@ [$($text:tt)*]
        $(#[$meta:meta])* $vis:vis fn $name:ident $parameters:tt -> $result:ty { $($body:tt)* }
        $($rest:tt)*
    ) => {
        $(#[$meta])*
        #[allow(clippy::needless_return)]
        #[inline(always)]
        $vis fn $name $parameters -> $result { $($body)* }
        shared!(@ [$($text)*
            stringify!(fn $name $parameters -> $result { $($body)* }),
        ] $($rest)*);
    };
    (@ $($unknown:tt)*) => { compile_error!("expected a constant, a struct or a function"); };
    ($($items:tt)*) => { shared!(@ [] $($items)*); };
}

pub(crate) use shared;
