//! The modules of some crates, with every feature on, and what a path means in each.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, ImplItem, Item, ItemImpl, UseTree, Visibility};

use crate::macros;

/// Where something is defined: its crate, its modules and its name.
pub type Id = Vec<String>;

/// A name that a module defines or imports.
pub struct Entry {
    pub name: String,
    pub attributes: Vec<Attribute>,
    /// Whether it is `pub` and not hidden.
    pub is_public: bool,
    pub meaning: Meaning,
}

pub enum Meaning {
    Module,
    Import(Id),
    Item(Box<Item>),
}

#[derive(Default)]
pub struct Source {
    pub modules: BTreeMap<Id, Vec<Entry>>,
    /// Each with its module.
    pub impls: Vec<(Id, ItemImpl)>,
    macros: BTreeMap<String, TokenStream>,
}

pub fn child(parent: &[String], name: &str) -> Id {
    [parent, &[name.to_owned()]].concat()
}

/// Whether something with these attributes is hidden, or exists only in tests.
pub fn is_hidden(attributes: &[Attribute]) -> bool {
    has(attributes, &["doc (hidden)"]) || is_for_tests(attributes)
}

pub fn is_public(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_)) && !is_hidden(attributes)
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    has(attributes, &["cfg (test)", "cfg (doctest)"])
}

fn has(attributes: &[Attribute], wanted: &[&str]) -> bool {
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.map(|list| list.to_token_stream().to_string()).any(|text| wanted.contains(&&*text))
}

fn parse(text: &str, what: impl std::fmt::Debug) -> Vec<Item> {
    syn::parse_file(text).unwrap_or_else(|error| panic!("{what:?}: {error}")).items
}

impl Source {
    /// Adds a crate, given the text of its root and the folder of its modules.
    pub fn add_crate(&mut self, name: &str, text: &str, folder: &Path) {
        self.add(&[name.to_owned()], parse(text, name), folder);
    }

    fn add(&mut self, module: &[String], items: Vec<Item>, folder: &Path) {
        self.modules.entry(module.to_vec()).or_default();
        for item in items {
            match item {
                Item::Mod(inner) if is_for_tests(&inner.attrs) => {}
                Item::Mod(inner) => {
                    let (name, folder) = (inner.ident.to_string(), folder.join(inner.ident.to_string()));
                    let read = || fs::read_to_string(folder.with_extension("rs"));
                    let load =
                        || parse(&read().or_else(|_| fs::read_to_string(folder.join("mod.rs"))).unwrap(), &folder);
                    self.add(&child(module, &name), inner.content.map_or_else(load, |(_, items)| items), &folder);
                    self.enter(module, name, &inner.vis, &inner.attrs, Meaning::Module);
                }
                Item::Use(import) => self.add_imports(module, &import, &import.tree, &[]),
                Item::Macro(call) => match call.ident {
                    Some(name) => drop(self.macros.insert(name.to_string(), call.mac.tokens)),
                    None => {
                        let conditions = call.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
                        let conditions = quote!(#(#conditions)*);
                        let items = syn::parse2::<syn::File>(self.expand(&call.mac)).unwrap().items;
                        let items = items.iter().map(|item| syn::parse_quote!(#conditions #item)).collect();
                        self.add(module, items, folder);
                    }
                },
                Item::Impl(mut block) => {
                    block.items = block.items.into_iter().flat_map(|member| self.expand_member(member)).collect();
                    self.impls.push((module.to_vec(), block));
                }
                item => self.add_definition(module, item),
            }
        }
    }

    fn add_definition(&mut self, module: &[String], item: Item) {
        let (name, visibility, attributes) = match &item {
            Item::Const(item) => (&item.ident, &item.vis, &item.attrs),
            Item::Enum(item) => (&item.ident, &item.vis, &item.attrs),
            Item::Fn(item) => (&item.sig.ident, &item.vis, &item.attrs),
            Item::Static(item) => (&item.ident, &item.vis, &item.attrs),
            Item::Struct(item) => (&item.ident, &item.vis, &item.attrs),
            Item::Trait(item) => (&item.ident, &item.vis, &item.attrs),
            Item::Type(item) => (&item.ident, &item.vis, &item.attrs),
            Item::Union(item) => (&item.ident, &item.vis, &item.attrs),
            _ => return,
        };
        self.enter(module, name.to_string(), visibility, attributes, Meaning::Item(Box::new(item.clone())));
    }

    fn add_imports(&mut self, module: &[String], import: &syn::ItemUse, tree: &UseTree, prefix: &[String]) {
        let (last, name) = match tree {
            UseTree::Path(path) => {
                return self.add_imports(module, import, &path.tree, &child(prefix, &path.ident.to_string()));
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_imports(module, import, tree, prefix));
            }
            UseTree::Glob(_) => return assert!(!is_public(&import.vis, &import.attrs), "{module:?} exports a glob"),
            UseTree::Name(name) => (name.ident.to_string(), None),
            UseTree::Rename(name) => (name.ident.to_string(), Some(name.rename.to_string())),
        };
        let path = if last == "self" { prefix.to_vec() } else { child(prefix, &last) };
        let name = name.unwrap_or_else(|| path[path.len() - 1].clone());
        self.enter(module, name, &import.vis, &import.attrs, Meaning::Import(path));
    }

    fn enter(&mut self, module: &[String], name: String, vis: &Visibility, attributes: &[Attribute], meaning: Meaning) {
        let entry = Entry { name, attributes: attributes.to_vec(), is_public: is_public(vis, attributes), meaning };
        self.modules.entry(module.to_vec()).or_default().push(entry);
    }

    /// Nothing, for a macro of another crate.
    fn expand(&self, call: &syn::Macro) -> TokenStream {
        let rules = self.macros.get(&call.path.to_token_stream().to_string());
        rules.map(|rules| macros::expand(rules, &call.tokens)).unwrap_or_default()
    }

    fn expand_member(&self, member: ImplItem) -> Vec<ImplItem> {
        let ImplItem::Macro(call) = member else { return vec![member] };
        let members = self.expand(&call.mac);
        let block: ItemImpl = syn::parse_quote!(impl Any { #members });
        block.items.into_iter().flat_map(|member| self.expand_member(member)).collect()
    }

    /// The entry that defines something of these crates.
    pub fn definition(&self, id: &[String]) -> Option<&Entry> {
        let (name, module) = id.split_last()?;
        let entries = self.modules.get(module)?.iter();
        entries.filter(|entry| entry.name == *name).find(|entry| !matches!(entry.meaning, Meaning::Import(_)))
    }

    /// Follows imports to a definition, or out of these crates.
    pub fn resolve(&self, module: &[String], path: &[String]) -> Id {
        let mut id = module.to_vec();
        for (index, name) in path.iter().enumerate() {
            // A module and a function may share a name, and only the module can lead further.
            let is_inner_module = index + 1 < path.len() && self.modules.contains_key(&child(&id, name));
            let entries = self.modules.get(&id).into_iter().flatten().filter(|entry| entry.name == *name);
            let entry = entries.max_by_key(|entry| entry.is_public).filter(|_| !is_inner_module);
            id = match (name.as_str(), entry.map(|entry| &entry.meaning)) {
                ("crate", _) => id[..1].to_vec(),
                ("self", _) => id,
                ("super", _) => id[..id.len() - 1].to_vec(),
                (_, Some(Meaning::Import(target)))
                    if target[0] != *name || target.len() > 1 && index + 1 == path.len() =>
                {
                    self.resolve(&id, target)
                }
                (_, Some(Meaning::Import(_)) | None) if index == 0 && !is_inner_module => vec![name.clone()],
                _ => child(&id, name),
            };
        }
        id
    }
}
