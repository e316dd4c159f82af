#!/bin/sh
# Redraws the pictures of docs/gallery.md. It needs ImageMagick. Usage: redraw.sh PATH_OF_FLUXLINE
set -eu
fluxline=${1:?give the path of the fluxline program}
gallery=$(dirname "$0")

draw() {
    picture=$gallery/../images/gallery-$(basename "$1" .toml).png
    "$fluxline" render "$@" -o "$picture"
    # The manual is in the program, so its pictures are kept small.
    mogrify +dither -colors 255 -fuzz 1% -fill white -opaque white -strip "$picture"
}

# At 254 dpi, 80 mm is 800 pixels.
for scene in "$gallery"/*.toml; do
    draw "$scene" --dpi 254
done

draw dipole-3d --size 800x600 --show equipotential-surfaces
draw quadrupole --size 800x600 --model 3d --from 32,20
draw ring --size 800x600
draw plate-capacitor --size 800x600 --model 3d --from 32,20
draw grounded-sphere --size 800x600 --model 3d --from 32,20
draw salt-crystal --size 800x600
