//! Roots of functions of one variable.

/// The number a fraction of the way from one to another. Both ends are exact.
pub fn lerp(from: f64, to: f64, fraction: f64) -> f64 {
    from * (1.0 - fraction) + to * fraction
}

/// The root between two arguments, each given with its value, by the Anderson–Björck method. If
/// the values have one sign, it is the argument whose value is smaller.
pub fn root(
    f: impl Fn(f64) -> f64,
    (mut a, mut fa): (f64, f64),
    (mut b, mut fb): (f64, f64),
) -> f64 {
    if fa == 0.0 || fb == 0.0 || (fa > 0.0) == (fb > 0.0) {
        return if fa.abs() < fb.abs() { a } else { b };
    }
    let (narrow, small) = (1e-15 * (a.abs() + b.abs()), 1e-14 * fa.abs().min(fb.abs()));
    for step in 0..200 {
        let is_slow = step > 10 && step % 2 == 0;
        let c = if is_slow { a.midpoint(b) } else { b + (a - b) * (fb / (fb - fa)) };
        if (c - b).abs() <= narrow {
            return c;
        }
        let fc = f(c);
        if fc.abs() <= small {
            return c;
        }
        if (fc > 0.0) == (fb > 0.0) {
            fa *= if fc / fb < 1.0 { 1.0 - fc / fb } else { 0.5 };
        } else {
            (a, fa) = (b, fb);
        }
        (b, fb) = (c, fc);
    }
    b
}

/// Where a function changes sign between samples. Values within `noise` of zero have no sign.
pub fn sign_changes(f: impl Fn(f64) -> f64, samples: Vec<f64>, noise: f64) -> Vec<f64> {
    let (mut found, mut last) = (Vec::new(), None::<(f64, f64)>);
    for sample in samples.into_iter().map(|at| (at, f(at))).filter(|(_, value)| value.abs() > noise)
    {
        if let Some(last) = last.filter(|last| (last.1 > 0.0) != (sample.1 > 0.0)) {
            found.push(root(&f, last, sample));
        }
        last = Some(sample);
    }
    found
}

/// The ends of `count` equal parts of a range.
pub fn spaced(from: f64, to: f64, count: usize) -> impl Iterator<Item = f64> + Clone {
    (0..=count).map(move |k| lerp(from, to, k as f64 / count as f64))
}
