//! `macro_rules!`, without hygiene, which signatures do not need.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};

/// One side of a rule.
enum Part {
    Token(TokenTree),
    Group(Delimiter, Vec<Part>),
    /// `$name`, and in a pattern its kind of fragment.
    Variable(String, String),
    Repetition(Vec<Part>, Option<TokenTree>),
}

#[derive(Clone)]
enum Bound {
    One(TokenStream),
    Many(Vec<Bindings>),
}

type Bindings = BTreeMap<String, Bound>;

/// What the macro with these `rules` makes of `input`.
pub fn expand(rules: &TokenStream, input: &TokenStream) -> TokenStream {
    let sides = rules.clone().into_iter().filter_map(|token| match token {
        TokenTree::Group(side) => Some(side.stream()),
        _ => None,
    });
    let sides: Vec<_> = sides.collect();
    let apply = |rule: &[TokenStream]| {
        let bindings = matches(&parts(rule[0].clone(), true), input.clone()).ok()?;
        Some(transcribe(&parts(rule[1].clone(), false), &bindings))
    };
    sides.chunks(2).find_map(apply).unwrap_or_else(|| panic!("no rule of a macro matches {input}"))
}

fn parts(tokens: TokenStream, is_pattern: bool) -> Vec<Part> {
    let (mut tokens, mut found) = (tokens.into_iter(), Vec::new());
    while let Some(token) = tokens.next() {
        found.push(match token {
            TokenTree::Group(group) => Part::Group(group.delimiter(), parts(group.stream(), is_pattern)),
            TokenTree::Punct(sign) if sign.as_char() == '$' => match tokens.next().unwrap() {
                TokenTree::Group(group) => {
                    let separator = tokens.next().filter(|token| !matches!(&*token.to_string(), "*" | "+" | "?"));
                    separator.iter().for_each(|_| drop(tokens.next()));
                    Part::Repetition(parts(group.stream(), is_pattern), separator)
                }
                name if name.to_string() == "crate" => Part::Token(name),
                name if is_pattern => Part::Variable(name.to_string(), tokens.nth(1).unwrap().to_string()),
                name => Part::Variable(name.to_string(), String::new()),
            },
            token => Part::Token(token),
        });
    }
    found
}

fn matches(pattern: &[Part], tokens: TokenStream) -> syn::Result<Bindings> {
    (|input: ParseStream<'_>| match_start(pattern, input)).parse2(tokens)
}

fn match_start(pattern: &[Part], input: ParseStream<'_>) -> syn::Result<Bindings> {
    let mut bindings = Bindings::new();
    for part in pattern {
        match part {
            Part::Token(token) => expect(token, input)?,
            Part::Group(delimiter, inner) => match input.parse()? {
                TokenTree::Group(group) if group.delimiter() == *delimiter => {
                    bindings.extend(matches(inner, group.stream())?);
                }
                _ => return Err(input.error("another bracket")),
            },
            Part::Variable(name, kind) => drop(bindings.insert(name.clone(), Bound::One(fragment(kind, input)?))),
            Part::Repetition(inner, separator) => {
                let mut rounds = Vec::new();
                while !input.is_empty() {
                    let ahead = input.fork();
                    let separated = separator.iter().take(rounds.len()).try_for_each(|token| expect(token, &ahead));
                    let Ok(round) = separated.and_then(|()| match_start(inner, &ahead)) else { break };
                    input.advance_to(&ahead);
                    rounds.push(round);
                }
                bindings.extend(variables(inner).into_iter().map(|name| (name.clone(), Bound::Many(rounds.clone()))));
            }
        }
    }
    Ok(bindings)
}

fn expect(token: &TokenTree, input: ParseStream<'_>) -> syn::Result<()> {
    let is_same = input.parse::<TokenTree>()?.to_string() == token.to_string();
    if is_same { Ok(()) } else { Err(input.error("another token")) }
}

fn fragment(kind: &str, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    fn read<T: Parse + ToTokens>(input: ParseStream<'_>) -> syn::Result<TokenStream> {
        input.parse().map(T::into_token_stream)
    }
    match kind {
        "block" => read::<syn::Block>(input),
        "expr" => Ok(Group::new(Delimiter::None, read::<syn::Expr>(input)?).into_token_stream()),
        "ident" => Ident::parse_any(input).map(Ident::into_token_stream),
        "item" => read::<syn::Item>(input),
        "lifetime" => read::<syn::Lifetime>(input),
        "literal" => read::<syn::Lit>(input),
        "meta" => read::<syn::Meta>(input),
        "pat" => syn::Pat::parse_multi(input).map(syn::Pat::into_token_stream),
        "pat_param" => syn::Pat::parse_single(input).map(syn::Pat::into_token_stream),
        "path" => read::<syn::Path>(input),
        "tt" => read::<TokenTree>(input),
        "ty" => read::<syn::Type>(input),
        "vis" => read::<syn::Visibility>(input),
        _ => panic!("macros with a fragment of kind {kind} are not supported"),
    }
}

fn variables(parts: &[Part]) -> Vec<&String> {
    let names = parts.iter().flat_map(|part| match part {
        Part::Token(_) => Vec::new(),
        Part::Variable(name, _) => vec![name],
        Part::Group(_, inner) | Part::Repetition(inner, _) => variables(inner),
    });
    names.collect()
}

fn transcribe(template: &[Part], bindings: &Bindings) -> TokenStream {
    let mut output = TokenStream::new();
    for part in template {
        match part {
            Part::Token(token) => token.to_tokens(&mut output),
            Part::Group(delimiter, inner) => Group::new(*delimiter, transcribe(inner, bindings)).to_tokens(&mut output),
            Part::Variable(name, _) => match &bindings[name] {
                Bound::One(tokens) => tokens.to_tokens(&mut output),
                Bound::Many(_) => panic!("${name} still repeats"),
            },
            Part::Repetition(inner, separator) => {
                let repeated = variables(inner).into_iter().filter_map(|name| match &bindings[name] {
                    Bound::One(_) => None,
                    Bound::Many(rounds) => Some((name, rounds)),
                });
                let repeated: Vec<_> = repeated.collect();
                for round in 0..repeated[0].1.len() {
                    let mut bindings = bindings.clone();
                    bindings.extend(repeated.iter().map(|&(name, rounds)| (name.clone(), rounds[round][name].clone())));
                    output.extend(separator.clone().filter(|_| round > 0));
                    output.extend(transcribe(inner, &bindings));
                }
            }
        }
    }
    output
}
