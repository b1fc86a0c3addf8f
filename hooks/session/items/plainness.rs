//! Whether some words are a plain answer to a question.
//!
//! No list could hold every way of putting a question off, so this looks at grammar instead. An answer
//! speaks of the question's subject. A deferral, a receipt or a question back speaks of the exchange: of
//! who is writing, of the user, of what is going on or is yet to happen. Whatever has the grammar of the
//! second kind is left open. That is sometimes wrong, and then it costs the model one command.

use std::collections::HashSet;

/// Words that settle a question when they open the reply and stand alone, as in `No, drop it`.
const VERDICTS: &str = "yes no yep nope approve approved agree agreed reject rejected declined denied \
                        confirmed correct granted accepted lgtm";
/// Words that say nothing by themselves.
const COURTESIES: &str = "ok okay sure thanks thank you got it on ack roger copy that k fine right good great \
                          question point please sorry hi hello a an the one moment sec second minute";
/// Words about the exchange itself, which put even a verdict in doubt.
const ABOUT_THE_EXCHANGE: &str = "user users human owner operator ask asking asked wait waiting awaiting pending \
                                  tbd tba todo resend again successor answer answers reply response input \
                                  decision question questions yet unsure";
/// The speaker, the future, and doubt. After a verdict, they only explain it.
const NOT_SETTLED: &str = "i me my we let will ll gonna going shall need needs later soon shortly tomorrow \
                           tonight morning until once still maybe perhaps probably possibly might depends \
                           unknown unclear idea know tell clarify stand standby hold hang eta wip progress seen";
/// With these, a mention of the user only says whose answer it is: `the user chose CSV`.
const AFTER_THE_USER: &str = "says said chose chooses picked picks wants prefers approved approves agreed agrees \
                              confirmed confirms decided answered";
const BEFORE_THE_USER: &str = "per from by";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The words in lower case. Those in backticks, and paths and names such as `user_id`, stay whole.
pub fn words(text: &str) -> Vec<String> {
    let pieces = text.split(|c: char| c.is_whitespace() || matches!(c, '\'' | '’' | '—'));
    let trimmed = pieces.map(|piece| piece.trim_matches(|c: char| !c.is_alphanumeric()));
    trimmed.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The words, without those that say whose answer this is.
fn without_attribution(text: &str) -> Vec<String> {
    let all = words(text);
    let mut kept: Vec<String> = Vec::new();
    let mut rest = all.iter().peekable();
    while let Some(word) = rest.next() {
        if word == "user" {
            kept.pop_if(|last| last == "the");
            let is_named_as_the_source = rest.next_if(|next| is_among(AFTER_THE_USER, next)).is_some()
                || kept.pop_if(|last| is_among(BEFORE_THE_USER, last)).is_some();
            if is_named_as_the_source {
                continue;
            }
        }
        kept.push(word.clone());
    }
    kept
}

pub fn asks(text: &str) -> bool {
    text.split_whitespace().any(|word| word.trim_end_matches(['*', '_', ')', '"']).ends_with(['?', '？']))
}

/// Whether the text that introduces numbered answers takes them back, as `Asking the user:` does.
pub fn withholds(preamble: &str) -> bool {
    let is_a_heading = |word: &str| word.starts_with("answer") || word.starts_with("question");
    asks(preamble)
        || without_attribution(preamble)
            .iter()
            .any(|word| is_among(ABOUT_THE_EXCHANGE, word) && !is_a_heading(word))
}

fn clauses(text: &str) -> impl Iterator<Item = Vec<String>> {
    let clauses = text.split([',', ';', ':', '(', '—', '!', '\n']).flat_map(|part| part.split(". "));
    clauses.flat_map(|part| part.split(" - ")).map(without_attribution).filter(|clause| !clause.is_empty())
}

/// Whether `reply` opens with a verdict, such as `Yes` or `Approved`.
pub fn opens_with_a_verdict(reply: &str) -> bool {
    clauses(reply).next().is_some_and(|clause| clause.len() == 1 && is_among(VERDICTS, &clause[0]))
}

/// `asked` holds the words of the item that `reply` is about.
pub fn is_plain(reply: &str, asked: &HashSet<String>) -> bool {
    if asks(reply) {
        return false;
    }
    let clauses: Vec<Vec<String>> = clauses(reply).collect();
    let all_words = || clauses.iter().flatten();
    let Some(opening) = clauses.first() else {
        // `The user agreed` has no words left, and `…` had none.
        return words(reply).last().is_some_and(|word| is_among(VERDICTS, word));
    };
    if all_words().any(|word| is_among(ABOUT_THE_EXCHANGE, word)) {
        return false;
    }
    let is_unsettled = |word: &String| is_among(NOT_SETTLED, word);
    let is_empty = |word: &String| is_among(COURTESIES, word);
    let picks_an_option =
        opening.iter().all(|word| asked.contains(word) && !is_unsettled(word) && word != "open")
            && !opening.iter().all(is_empty);
    if opens_with_a_verdict(reply) || picks_an_option {
        return true;
    }
    // `A` may name an option, and is then no article.
    let says_something = all_words().any(|word| !is_empty(word)) || all_words().eq(["a"]);
    says_something
        && !all_words().any(is_unsettled)
        && !clauses.iter().any(|clause| reports_a_state(clause))
        && !denies_something(opening)
}

/// Whether a clause says how things stand, as `Checking`, `Received`, `Open` and `It is parked` do.
fn reports_a_state(clause: &[String]) -> bool {
    let is_a_participle = |word: &String| {
        word.len() > 4
            && (word.ends_with("ing") || word.ends_with("ed") && !word.ends_with("eed"))
            && !is_among(VERDICTS, word)
    };
    let after_a_form_of_be =
        clause.windows(2).filter(|pair| is_among("is are was s m re be been being", &pair[0]));
    let mut predicates = after_a_form_of_be.map(|pair| &pair[1]).chain(clause.first());
    let is_open = matches!(clause, [.., last] if last == "open") && clause[0] != "keep";
    is_open || predicates.any(is_a_participle)
}

/// `Not now` and `Can't say` may be no answer. `Do not ship it` and `Don't ship it` are orders, and so are.
fn denies_something(clause: &[String]) -> bool {
    !is_among("do don", &clause[0]) && clause.iter().take(3).any(|word| is_among("not cannot t", word))
}
