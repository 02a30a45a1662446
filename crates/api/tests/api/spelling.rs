//! One spelling for a piece of a signature, however its module imports and formats it.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Attribute;

use crate::source::{Id, Source};

/// The attributes that a user's code can depend on.
const KEPT_ATTRIBUTES: [&str; 5] = ["cfg", "deprecated", "derive", "non_exhaustive", "repr"];

/// Spells code of one module. Our own items go by their names, and those of other crates by their paths.
pub struct Speller<'a> {
    pub source: &'a Source,
    pub exported: &'a BTreeSet<Id>,
    pub module: &'a [String],
}

impl Speller<'_> {
    pub fn spell(&self, code: impl ToTokens) -> String {
        let mut words = words(code.into_token_stream());
        for (index, id) in self.ours_and_imports(&words) {
            words[index] = match self.source.definition(&id) {
                Some(entry) if self.exported.contains(&id) => entry.name.clone(),
                Some(entry) => format!("unexported::{}", entry.name),
                None => id.join("::"),
            };
        }
        join(&words)
    }

    /// The items of our crates that some code names, in order.
    pub fn mentions(&self, code: impl ToTokens) -> Vec<Id> {
        let ids = self.ours_and_imports(&words(code.into_token_stream())).into_iter().map(|(_, id)| id);
        ids.filter(|id| self.source.definition(id).is_some()).collect()
    }

    /// Paths of types and traits, which unlike the names of functions and arguments end in a capitalised word.
    fn ours_and_imports(&self, words: &[String]) -> Vec<(usize, Id)> {
        let resolve = |(index, word): (usize, &String)| {
            let path: Id = word.split("::").map(str::to_owned).collect();
            let is_declared = index > 0 && matches!(&*words[index - 1], "type" | "const")
                || words.get(index + 1).is_some_and(|next| next == "=");
            let is_type = path[path.len() - 1].starts_with(char::is_uppercase) && !is_declared;
            is_type.then(|| (index, self.source.resolve(self.module, &path)))
        };
        words.iter().enumerate().filter_map(resolve).collect()
    }
}

/// Those that matter, each followed by a space.
pub fn attributes(all: &[Attribute]) -> String {
    let kept = all.iter().filter(|attribute| KEPT_ATTRIBUTES.iter().any(|name| attribute.path().is_ident(name)));
    kept.map(|attribute| verbatim(attribute) + " ").collect()
}

/// Code whose names need no resolving.
pub fn verbatim(code: impl ToTokens) -> String {
    join(&words(code.into_token_stream()))
}

/// Paths, lifetimes and signs, each as one word.
fn words(tokens: TokenStream) -> Vec<String> {
    let (mut found, mut continues) = (Vec::<String>::new(), false);
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            let brackets = match group.delimiter() {
                Delimiter::Parenthesis => "()",
                Delimiter::Bracket => "[]",
                Delimiter::Brace => "{}",
                Delimiter::None => "",
            };
            let mut brackets = brackets.chars().map(String::from);
            found.extend(brackets.next().into_iter().chain(words(group.stream())).chain(brackets));
            continue;
        }
        let text = token.to_string();
        let is_joint = matches!(&token, TokenTree::Punct(sign) if sign.spacing() == Spacing::Joint);
        match found.last_mut() {
            Some(last) if last.ends_with("::") || last == "'" => *last += &text,
            Some(last) if continues && matches!((&**last, &*text), (":", ":") | ("-", ">")) => *last += &text,
            _ => found.push(text),
        }
        if let [.., path, last] = &mut found[..]
            && last == "::"
        {
            *path += "::";
            found.pop();
        }
        continues = is_joint;
    }
    found
}

fn join(words: &[String]) -> String {
    let is_name = |word: &str| word.starts_with(|first: char| first.is_alphanumeric() || "'_\"".contains(first));
    let (mut text, mut last) = (String::new(), "");
    for (index, word) in words.iter().enumerate() {
        if word == "," && words.get(index + 1).is_none_or(|next| matches!(&**next, ")" | ">" | "}")) {
            continue;
        }
        let is_spaced = matches!(last, "," | ":" | ";" | "->" | "=" | "+" | "{" | "for" | "mut" | "const" | "where")
            || matches!(&**word, "->" | "=" | "+" | "{" | "}")
            || is_name(word) && (is_name(last) || matches!(last, ">" | ")" | "]"))
            || last.starts_with('\'') && matches!(&**word, "[" | "(");
        text += if is_spaced { " " } else { "" };
        text += word;
        last = word;
    }
    text
}
