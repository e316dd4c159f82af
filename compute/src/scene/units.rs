//! The units that a scene's numbers are in.

use serde::{Deserialize, Serialize};

/// The permittivity of free space in F/m (CODATA 2022).
pub const EPSILON_0: f64 = 8.854_187_818_8e-12;

/// The units of a scene's lengths and charges. The default is metres and nanocoulombs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Units {
    /// Of positions and sizes.
    pub length: LengthUnit,
    /// Of charges.
    pub charge: ChargeUnit,
}

/// Declares a unit enum from one table of symbols and SI sizes.
macro_rules! units {
    ($name:ident, $si:ident: $($(#[$mark:meta])* $unit:ident = $symbol:literal $(| $alias:literal)*, $size:literal;)+) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        /// A unit that a scene can use. Files give its symbol.
        pub enum $name {
            $(#[doc = $symbol] $(#[$mark])* #[serde(rename = $symbol $(, alias = $alias)*)] $unit,)+
        }

        impl $name {
            /// Every unit, largest first.
            pub const ALL: &[Self] = &[$(Self::$unit),+];

            /// Its usual symbol.
            pub fn symbol(self) -> &'static str {
                match self { $(Self::$unit => $symbol,)+ }
            }

            /// The unit with this symbol, or with a common variant of it such as `um`.
            pub fn from_symbol(symbol: &str) -> Option<Self> {
                match symbol { $($symbol $(| $alias)* => Some(Self::$unit),)+ _ => None }
            }

            /// Its size in the SI unit.
            pub fn $si(self) -> f64 {
                match self { $(Self::$unit => $size,)+ }
            }
        }
    };
}

units! { LengthUnit, metres:
    Kilometre = "km", 1e3;
    #[default] Metre = "m", 1.0;
    Centimetre = "cm", 1e-2;
    Millimetre = "mm", 1e-3;
    Micrometre = "µm" | "μm" | "um", 1e-6;
    Nanometre = "nm", 1e-9;
    Angstrom = "Å" | "\u{212b}" | "A\u{30a}" | "A" | "angstrom", 1e-10;
    Picometre = "pm", 1e-12;
}

units! { ChargeUnit, coulombs:
    Coulomb = "C", 1.0;
    Millicoulomb = "mC", 1e-3;
    Microcoulomb = "µC" | "μC" | "uC", 1e-6;
    #[default] Nanocoulomb = "nC", 1e-9;
    Picocoulomb = "pC", 1e-12;
    Elementary = "e", 1.602_176_634e-19;
}
