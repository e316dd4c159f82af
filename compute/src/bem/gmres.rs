//! GMRES (Saad and Schultz 1986), for several right-hand sides that share each pass over the matrix.

use super::dense::{add_scaled, dot};

/// The most directions that are kept. The method then restarts.
pub(super) const RESTART: usize = 120;
const MAX_RESTARTS: usize = 5;

/// Applies a matrix to each of some vectors.
pub(super) type Apply<'a, E> = &'a dyn Fn(&[&[f64]]) -> Result<Vec<Vec<f64>>, E>;

pub(super) struct Solved {
    pub solutions: Vec<Vec<f64>>,
    pub iterations: usize,
    /// The largest residual, relative to its right-hand side.
    pub residual: f64,
}

/// The Arnoldi process for one right-hand side, with its least-squares problem kept triangular.
struct Arnoldi {
    basis: Vec<Vec<f64>>,
    columns: Vec<Vec<f64>>,
    /// Each Givens rotation's cosine and sine.
    rotations: Vec<[f64; 2]>,
    /// The rotated right-hand side. Its last entry is the residual.
    rotated: Vec<f64>,
}

impl Arnoldi {
    fn new(mut residual: Vec<f64>) -> Self {
        let norm = normalise(&mut residual);
        Self { basis: vec![residual], columns: vec![], rotations: vec![], rotated: vec![norm] }
    }

    fn residual(&self) -> f64 {
        self.rotated[self.columns.len()].abs()
    }

    /// Takes the matrix's product with the newest direction.
    fn extend(&mut self, mut product: Vec<f64>) {
        let remove = |direction: &Vec<f64>| {
            let overlap = dot(direction, &product);
            add_scaled(&mut product, -overlap, direction);
            overlap
        };
        let mut column: Vec<f64> = self.basis.iter().map(remove).collect();
        let (norm, last) = (normalise(&mut product), self.columns.len());
        for (k, [cos, sin]) in self.rotations.iter().enumerate() {
            (column[k], column[k + 1]) =
                (cos * column[k] + sin * column[k + 1], cos * column[k + 1] - sin * column[k]);
        }
        let length = column[last].hypot(norm);
        let (cos, sin) = (column[last] / length, norm / length);
        column[last] = length;
        self.rotated.push(-sin * self.rotated[last]);
        self.rotated[last] *= cos;
        self.rotations.push([cos, sin]);
        self.columns.push(column);
        self.basis.push(product);
    }

    fn add_solution(mut self, solution: &mut [f64]) {
        for (k, column) in self.columns.iter().enumerate().rev() {
            let amount = self.rotated[k] / column[k];
            add_scaled(&mut self.rotated[..k], -amount, column);
            add_scaled(solution, amount, &self.basis[k]);
        }
    }
}

fn normalise(vector: &mut [f64]) -> f64 {
    let norm = dot(vector, vector).sqrt();
    vector.iter_mut().for_each(|entry| *entry /= norm.max(f64::MIN_POSITIVE));
    norm
}

/// Stops at a relative residual of `tolerance`, or gives the best that it reached. It starts from any
/// guess that is better than zero.
pub(super) fn solve<E>(
    apply: Apply<E>,
    given: &[Vec<f64>],
    guesses: Option<Vec<Vec<f64>>>,
    tolerance: f64,
) -> Result<Solved, E> {
    let norms: Vec<f64> =
        given.iter().map(|it| dot(it, it).sqrt().max(f64::MIN_POSITIVE)).collect();
    let solutions = given.iter().map(|it| vec![0.0; it.len()]).collect();
    let (mut solved, mut residuals) =
        (Solved { solutions, iterations: 0, residual: 1.0 }, given.to_vec());
    if let Some(guesses) = guesses {
        for (k, residual) in residuals_of(apply, &guesses, given)?.into_iter().enumerate() {
            if dot(&residual, &residual).sqrt() < norms[k] {
                (solved.solutions[k], residuals[k]) = (guesses[k].clone(), residual);
            }
        }
    }
    for _ in 0..MAX_RESTARTS {
        let mut all: Vec<Arnoldi> = residuals.into_iter().map(Arnoldi::new).collect();
        for _ in 0..RESTART {
            let open =
                all.iter_mut().zip(&norms).filter(|(it, norm)| it.residual() > tolerance * *norm);
            let mut open: Vec<&mut Arnoldi> = open.map(|(it, _)| it).collect();
            if open.is_empty() {
                break;
            }
            let newest: Vec<&[f64]> =
                open.iter().map(|it| &it.basis[it.columns.len()][..]).collect();
            let products = apply(&newest)?;
            open.iter_mut().zip(products).for_each(|(it, product)| it.extend(product));
            solved.iterations += 1;
        }
        let each = all.iter().zip(&norms).map(|(it, norm)| it.residual() / norm);
        solved.residual = each.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
        all.into_iter().zip(&mut solved.solutions).for_each(|(it, x)| it.add_solution(x));
        if solved.residual <= tolerance || solved.residual.is_nan() {
            break;
        }
        residuals = residuals_of(apply, &solved.solutions, given)?;
    }
    Ok(solved)
}

fn residuals_of<E>(
    apply: Apply<E>,
    at: &[Vec<f64>],
    given: &[Vec<f64>],
) -> Result<Vec<Vec<f64>>, E> {
    let mut residuals = apply(&Vec::from_iter(at.iter().map(Vec::as_slice)))?;
    for (residual, given) in residuals.iter_mut().zip(given) {
        residual.iter_mut().zip(given).for_each(|(product, given)| *product = given - *product);
    }
    Ok(residuals)
}
