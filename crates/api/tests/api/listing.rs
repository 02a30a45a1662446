//! The text of a crate's API: a block for each exported path, in alphabetical order.
//!
//! Auto traits do not show in the source. The facade's tests check `Send` and `Sync`.

use std::collections::{BTreeMap, BTreeSet};

use quote::quote;
use syn::{Fields, FnArg, ImplItem, Item, ItemImpl, Pat, Signature, TraitItem};

use crate::source::{Id, Meaning, Source, child, is_hidden, is_public};
use crate::spelling::{Speller, attributes, verbatim};

/// For each item, the heading of each of its impls and the members under it.
type Impls = BTreeMap<Id, BTreeMap<String, BTreeSet<String>>>;

/// The listing of each of `crates`.
pub fn of(source: &Source, crates: &[&str]) -> Vec<String> {
    let exports: Vec<_> = crates.iter().map(|&name| exports(source, &[name.to_owned()], name)).collect();
    let exported: BTreeSet<Id> = exports.iter().flatten().map(|export| export.id.clone()).collect();
    let mut impls = Impls::new();
    for (module, block) in &source.impls {
        add_impl(&Speller { source, exported: &exported, module }, block, &mut impls);
    }
    let mut described = BTreeMap::new();
    let mut describe = |Export { path, conditions, id }: &Export| {
        let mut lines = match source.definition(id).map(|entry| &entry.meaning) {
            None => vec![format!("is {}", id.join("::"))],
            _ if described.contains_key(id) => vec![format!("is {}", described[id])],
            Some(Meaning::Item(item)) => {
                definition(&Speller { source, exported: &exported, module: &id[..id.len() - 1] }, item)
            }
            Some(_) => vec!["mod".to_owned()],
        };
        described.entry(id.clone()).or_insert(path.clone());
        for (heading, members) in impls.remove(id).unwrap_or_default() {
            lines.push(heading);
            lines.extend(members.iter().map(|member| format!("    {member}")));
        }
        format!("{conditions}{path}\n    {}\n", lines.join("\n    "))
    };
    exports.iter().map(|exports| exports.iter().map(&mut describe).collect::<Vec<_>>().join("\n")).collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Export {
    path: String,
    conditions: String,
    id: Id,
}

fn exports(source: &Source, module: &[String], prefix: &str) -> BTreeSet<Export> {
    let mut found = BTreeSet::new();
    for entry in source.modules[module].iter().filter(|entry| entry.is_public) {
        let (id, conditions) = match &entry.meaning {
            Meaning::Import(path) => (source.resolve(module, path), attributes(&entry.attributes)),
            Meaning::Module => (child(module, &entry.name), attributes(&entry.attributes)),
            Meaning::Item(_) => (child(module, &entry.name), String::new()),
        };
        let path = format!("{prefix}::{}", entry.name);
        match source.definition(&id) {
            Some(definition) if is_hidden(&definition.attributes) => continue,
            Some(definition) if matches!(definition.meaning, Meaning::Module) => {
                found.extend(exports(source, &id, &path));
            }
            _ => {}
        }
        found.insert(Export { path, conditions, id });
    }
    found
}

fn definition(speller: &Speller<'_>, item: &Item) -> Vec<String> {
    let (attrs, heading, members) = match item {
        Item::Const(syn::ItemConst { attrs, ident, ty, .. }) => (attrs, quote!(const #ident: #ty), Vec::new()),
        Item::Fn(function) => (&function.attrs, signature(&function.sig), Vec::new()),
        Item::Type(syn::ItemType { attrs, ident, generics, ty, .. }) => {
            (attrs, quote!(type #ident #generics = #ty), Vec::new())
        }
        Item::Struct(syn::ItemStruct { attrs, ident, generics, fields, .. }) => {
            let bounds = &generics.where_clause;
            let open = fields.iter().filter(|field| is_public(&field.vis, &field.attrs));
            let mut members: Vec<_> = open.map(|field| spell_field(speller, field)).collect();
            members.extend((members.len() < fields.len()).then(|| "..".to_owned()));
            (attrs, quote!(struct #ident #generics #bounds), members)
        }
        Item::Enum(syn::ItemEnum { attrs, ident, generics, variants, .. }) => {
            let variants = variants.iter().filter(|variant| !is_hidden(&variant.attrs));
            (attrs, quote!(enum #ident #generics), variants.map(|variant| spell_variant(speller, variant)).collect())
        }
        Item::Trait(syn::ItemTrait { attrs, unsafety, ident, generics, colon_token, supertraits, items, .. }) => {
            let (bounds, members) =
                (&generics.where_clause, items.iter().filter_map(|item| trait_member(speller, item)));
            let members = members.collect::<BTreeSet<_>>().into_iter().collect();
            (attrs, quote!(#unsafety trait #ident #generics #colon_token #supertraits #bounds), members)
        }
        _ => panic!("cannot list {}", verbatim(item)),
    };
    let members = members.iter().map(|member| format!("    {member}"));
    [attributes(attrs) + &speller.spell(heading)].into_iter().chain(members).collect()
}

fn spell_field(speller: &Speller<'_>, syn::Field { ident, colon_token, ty, .. }: &syn::Field) -> String {
    speller.spell(quote!(#ident #colon_token #ty))
}

fn spell_variant(speller: &Speller<'_>, variant: &syn::Variant) -> String {
    let fields = variant.fields.iter().map(|field| spell_field(speller, field)).collect::<Vec<_>>().join(", ");
    let rest = match (&variant.fields, &variant.discriminant) {
        (Fields::Named(_), _) => format!(" {{ {fields} }}"),
        (Fields::Unnamed(_), _) => format!("({fields})"),
        (Fields::Unit, value) => value.iter().map(|(_, value)| format!(" = {}", verbatim(value))).collect(),
    };
    format!("{}{}{rest}", attributes(&variant.attrs), variant.ident)
}

/// A hidden member is listed too if an implementation has to give it.
fn trait_member(speller: &Speller<'_>, member: &TraitItem) -> Option<String> {
    let (attrs, code, has_default) = match member {
        TraitItem::Fn(function) => (&function.attrs, signature(&function.sig), function.default.is_some()),
        TraitItem::Const(syn::TraitItemConst { attrs, ident, ty, default, .. }) => {
            (attrs, quote!(const #ident: #ty), default.is_some())
        }
        TraitItem::Type(syn::TraitItemType { attrs, ident, generics, colon_token, bounds, .. }) => {
            (attrs, quote!(type #ident #generics #colon_token #bounds), false)
        }
        _ => panic!("cannot list {}", verbatim(member)),
    };
    let default = if has_default { " { .. }" } else { "" };
    (!(has_default && is_hidden(attrs))).then(|| attributes(attrs) + &speller.spell(code) + default)
}

/// Files an impl under the first of our items that it names, unless it names one that is not exported.
fn add_impl(speller: &Speller<'_>, block: &ItemImpl, impls: &mut Impls) {
    let ItemImpl { attrs, unsafety, generics, trait_, self_ty, items, .. } = block;
    let (bounds, of_trait) = (&generics.where_clause, trait_.as_ref().map(|(not, path, _)| quote!(#not #path for)));
    let mentions = speller.mentions(quote!(#self_ty, #of_trait));
    if mentions.is_empty() || is_hidden(attrs) || !mentions.iter().all(|id| speller.exported.contains(id)) {
        return;
    }
    let members = items.iter().filter_map(|member| match member {
        ImplItem::Fn(syn::ImplItemFn { attrs, vis, sig, .. }) if is_public(vis, attrs) => Some((attrs, signature(sig))),
        ImplItem::Const(syn::ImplItemConst { attrs, vis, ident, ty, .. }) if is_public(vis, attrs) => {
            Some((attrs, quote!(const #ident: #ty)))
        }
        ImplItem::Type(syn::ImplItemType { attrs, ident, ty, .. }) => Some((attrs, quote!(type #ident = #ty))),
        _ => None,
    });
    let members: Vec<_> = members.map(|(attrs, code)| attributes(attrs) + &speller.spell(code)).collect();
    if of_trait.is_some() || !members.is_empty() {
        let heading = attributes(attrs) + &speller.spell(quote!(#unsafety impl #generics #of_trait #self_ty #bounds));
        impls.entry(mentions[0].clone()).or_default().entry(heading).or_default().extend(members);
    }
}

/// Without the `mut` of arguments, which only the body sees.
fn signature(signature: &Signature) -> proc_macro2::TokenStream {
    let mut signature = signature.clone();
    for input in &mut signature.inputs {
        match input {
            FnArg::Receiver(receiver) if receiver.reference.is_none() => receiver.mutability = None,
            FnArg::Typed(syn::PatType { pat, .. }) => {
                if let Pat::Ident(name) = &mut **pat {
                    name.mutability = None;
                }
            }
            FnArg::Receiver(_) => {}
        }
    }
    quote!(#signature)
}
