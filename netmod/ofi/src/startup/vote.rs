//! How a job's ranks come to one provider and one way of matching: each says what it opened, and rank 0 decides.

use netmod_proto::Rank;
use serde::{Deserialize, Serialize};

use crate::fabric::provider::Capacity;

/// What one rank opened.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ballot {
    /// The name of its device.
    pub device: String,
    /// Its provider, and then those that it could still try.
    pub providers: Vec<String>,
    /// Why it passed over the best one, if it did.
    pub failure: Option<String>,
    /// What its provider can carry.
    pub capacity: Capacity,
    /// Whether it would have the provider match.
    pub provider_matches: bool,
    /// Why.
    pub reason: String,
    /// Whether `NEMESIA_MATCHING` said so, and not `auto`.
    pub is_set: bool,
}

/// What all ranks are to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Decision {
    /// Use what is open, within this capacity. With a reason, match by yourselves whatever you would have chosen.
    Agreed { capacity: Capacity, own_because: Option<String> },
    /// Open again, trying only these providers.
    Retry(Vec<String>),
    /// Give up, with this message.
    Failed(String),
}

/// Decides on the ranks' ballots, or the errors that they had instead. `describe` names a rank.
pub fn decide(ballots: &[Result<Ballot, String>], describe: impl Fn(Rank) -> String) -> Decision {
    let name = |rank: usize| describe(Rank(rank as u32));
    let mut cast = Vec::new();
    for (rank, ballot) in ballots.iter().enumerate() {
        match ballot {
            Ok(ballot) if ballot.providers.is_empty() => {
                return Decision::Failed(format!("{} names no provider", name(rank)));
            }
            Ok(ballot) => cast.push(ballot),
            Err(cause) => return Decision::Failed(format!("{} has no network: {cause}", name(rank))),
        }
    }
    let Some(&first) = cast.first() else { return Decision::Failed("the job has no ranks".into()) };
    let dissenter = |differs: &dyn Fn(&Ballot) -> bool| cast.iter().position(|ballot| differs(ballot));

    if let Some(rank) = dissenter(&|it| it.device != first.device) {
        let (ours, theirs) = (&first.device, &cast[rank].device);
        let advice = "give all ranks the same NEMESIA_DEVICES";
        return Decision::Failed(format!("{} uses {ours} and {} uses {theirs}; {advice}", name(0), name(rank)));
    }
    if let Some(rank) = dissenter(&|it| it.providers.first() != first.providers.first()) {
        let mut shared = first.providers.clone();
        shared.retain(|provider| cast.iter().all(|it| it.providers.contains(provider)));
        if !shared.is_empty() {
            return Decision::Retry(shared);
        }
        let [ours, theirs] = [0, rank].map(|rank| {
            let failure = cast[rank].failure.as_ref().map(|failure| format!(" ({failure})")).unwrap_or_default();
            format!("{} has {}{failure}", name(rank), cast[rank].providers.join(", "))
        });
        let advice = "install one version of libfabric on every host, or name a provider for all in FI_PROVIDER";
        return Decision::Failed(format!("no libfabric provider opens on every rank: {ours}, and {theirs}; {advice}"));
    }

    let capacity = cast.iter().fold(first.capacity, |least, it| least.min(it.capacity));
    let with = |matches| dissenter(&|it| it.provider_matches == matches);
    let Some((by_provider, own)) = with(true).zip(with(false)) else {
        return Decision::Agreed { capacity, own_because: None };
    };
    if cast.iter().all(|it| !it.is_set) {
        return Decision::Agreed { capacity, own_because: Some(format!("on {}, {}", name(own), cast[own].reason)) };
    }
    Decision::Failed(format!(
        "the ranks disagree on who matches messages: on {} it is the provider ({}), and on {} it is Nemesia ({}); \
         give all ranks the same NEMESIA_MATCHING",
        name(by_provider),
        cast[by_provider].reason,
        name(own),
        cast[own].reason
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CAPACITY: Capacity = Capacity { tag_bits: 64, data_bits: 64, longest: 1 << 30 };

    fn ballot(providers: &str) -> Ballot {
        Ballot {
            device: "ofi".into(),
            providers: providers.split(' ').map(String::from).collect(),
            failure: None,
            capacity: CAPACITY,
            provider_matches: false,
            reason: "because".into(),
            is_set: false,
        }
    }

    fn decision<const N: usize>(ballots: [Ballot; N]) -> Decision {
        decide(&ballots.map(Ok), |rank| format!("rank {rank}"))
    }

    #[test]
    fn damaged_ballots_lead_to_a_sound_layout_or_to_none() {
        let whole = serde_json::to_vec(&["a b", "a"].map(|providers| Ok::<_, String>(ballot(providers)))).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut bytes = whole.clone();
            bytes[random.usize(..whole.len())] = random.u8(b' '..=b'9');
            crate::startup::exercise(&bytes);
        }
        let empty = Ballot { providers: Vec::new(), ..ballot("a") };
        assert_eq!(decision([ballot("a"), empty]), Decision::Failed("rank 1 names no provider".into()));
    }

    #[track_caller]
    fn fails_with(decision: Decision, words: &str) {
        assert!(matches!(&decision, Decision::Failed(message) if message.contains(words)), "{decision:?}");
    }

    #[test]
    fn ranks_keep_to_the_least_that_any_can_carry() {
        let [narrow, short] = [Capacity { tag_bits: 63, ..CAPACITY }, Capacity { longest: 99, ..CAPACITY }];
        let ballots = [narrow, short].map(|capacity| Ballot { capacity, ..ballot("tcp") });
        let capacity = Capacity { tag_bits: 63, data_bits: 64, longest: 99 };
        assert_eq!(decision(ballots), Decision::Agreed { capacity, own_because: None });
    }

    #[test]
    fn ranks_with_different_providers_go_on_to_those_that_all_have() {
        let ballots = ["cxi net rxm udp", "cxi net rxm udp", "rxm net"].map(ballot);
        assert_eq!(decision(ballots), Decision::Retry(vec!["net".into(), "rxm".into()]));
        fails_with(decision(["cxi", "tcp udp"].map(ballot)), "rank 0 has cxi, and rank 1 has tcp, udp");
        fails_with(decision([ballot("tcp"), Ballot { device: "ofi-msg".into(), ..ballot("tcp") }]), "NEMESIA_DEVICES");
    }

    #[test]
    fn under_auto_one_rank_that_cannot_match_decides_for_all_but_a_setting_is_never_overruled() {
        let able = Ballot { provider_matches: true, ..ballot("cxi") };
        let own_because = Some("on rank 1, because".into());
        assert_eq!(decision([able.clone(), ballot("cxi")]), Decision::Agreed { capacity: CAPACITY, own_because });
        fails_with(decision([ballot("cxi"), Ballot { is_set: true, ..able }]), "on rank 1 it is the provider");
    }
}
