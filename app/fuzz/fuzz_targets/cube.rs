#![no_main]

fluxline_fuzz::reader!(Cube);
