//! The broker of a build without the `broker` feature.

use std::ops::ControlFlow;

use super::lease::{Accounts, Lease};
use super::request::{Amount, Client, Pool, Refusal};

/// Grants every lease at once, and keeps no accounts.
#[derive(Debug)]
pub struct Broker;

impl Broker {
    /// The broker that every run goes through.
    pub fn common() -> &'static Self {
        &Self
    }

    /// Grants `amount` on the first of `pools`.
    pub fn try_lease(&self, _: &Client, pools: &[Pool], amount: Amount) -> Result<Lease, Refusal> {
        let [_, bytes] = amount.limits(pools.first().ok_or(Refusal::NotNow)?.total_bytes);
        Ok(Lease { pool: 0, bytes, ticket: None, notice: None })
    }

    /// The same, since there is never a wait.
    pub fn lease(
        &self,
        client: &Client,
        pools: &[Pool],
        amount: Amount,
        _on_wait: impl FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Lease, Refusal> {
        self.try_lease(client, pools, amount)
    }

    /// Always empty.
    pub fn accounts(&self, _key: &str) -> std::io::Result<Accounts> {
        Ok(Accounts::default())
    }
}
