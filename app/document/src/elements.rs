//! The chemical elements, and the radii of atoms whose file gives none.

/// In order of atomic number.
const SYMBOLS: &str = "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni \
    Cu Zn Ga Ge As Se Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd \
    Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U \
    Np Pu Am Cm Bk Cf Es Fm Md No Lr";

/// From a symbol such as `Cl`, a label such as `O2`, or the number itself.
pub fn atomic_number(name: &str) -> Option<usize> {
    let symbol = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let by_symbol = SYMBOLS.split(' ').position(|known| known.eq_ignore_ascii_case(symbol));
    by_symbol.map(|index| index + 1).or_else(|| name.parse().ok())
}

pub fn symbol(atomic_number: usize) -> Option<&'static str> {
    SYMBOLS.split(' ').nth(atomic_number.checked_sub(1)?)
}

/// Of an atom with a name such as `CA LYS A 27`. In a residue, `CA` is a carbon unless it is alone.
pub fn atomic_number_of_atom(name: &str) -> Option<usize> {
    let mut words = name.split(' ');
    let (atom, residue) = (words.next()?, words.next());
    let is_whole = residue.is_none_or(|residue| residue.eq_ignore_ascii_case(atom));
    let letters = atom.trim_start_matches(|c: char| c.is_ascii_digit());
    let first = || atomic_number(letters.get(..1)?);
    let is_halogen = matches!(atomic_number(letters), Some(17 | 35));
    if is_whole || is_halogen { atomic_number(atom).or_else(first) } else { first() }
}

/// Bondi's van der Waals radius in ångströms. It is 2 for an element that he left out, and 0 for a
/// site that is no atom, such as a lone pair.
pub fn radius(atomic_number: Option<usize>) -> f64 {
    match atomic_number {
        None | Some(0) => 0.0,
        Some(1) => 1.2,
        Some(2 | 29) => 1.4,
        Some(3) => 1.82,
        Some(6) => 1.7,
        Some(7) => 1.55,
        Some(8) => 1.52,
        Some(9) => 1.47,
        Some(10) => 1.54,
        Some(11) => 2.27,
        Some(12) => 1.73,
        Some(14) => 2.1,
        Some(15 | 16) => 1.8,
        Some(17) => 1.75,
        Some(18) => 1.88,
        Some(19) => 2.75,
        Some(28 | 46) => 1.63,
        Some(30) => 1.39,
        Some(33 | 35) => 1.85,
        Some(34) => 1.9,
        Some(36) => 2.02,
        Some(47 | 78) => 1.72,
        Some(48) => 1.58,
        Some(53) => 1.98,
        Some(54) => 2.16,
        Some(79) => 1.66,
        Some(80) => 1.55,
        Some(_) => 2.0,
    }
}

/// In ångströms. The metals and noble gases are given no bonds.
pub fn covalent_radius(atomic_number: usize) -> Option<f64> {
    Some(match atomic_number {
        1 => 0.31,
        5 => 0.84,
        6 => 0.76,
        7 => 0.71,
        8 => 0.66,
        9 => 0.57,
        14 => 1.11,
        15 => 1.07,
        16 => 1.05,
        17 => 1.02,
        33..=35 => 1.2,
        53 => 1.39,
        _ => return None,
    })
}

#[test]
fn an_atoms_element_follows_from_its_name_and_residue() {
    let names = ["CA LYS A 27", "CA CA 301", "1HG2 THR 4", "CL1 LIG 1", "Na", "O2", "8", "?"];
    let numbers = [6, 20, 1, 17, 11, 8, 8, 0];
    assert_eq!(names.map(|name| atomic_number_of_atom(name).unwrap_or(0)), numbers);
}
