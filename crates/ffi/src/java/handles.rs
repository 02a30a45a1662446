//! The objects that Java holds by number. See Handle.java.

use std::any::{Any, type_name};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jni::objects::JObject;
use jni::{Env, jni_sig, jni_str};
use parking_lot::RwLock;

use super::{Failure, Result};

static OPEN: RwLock<BTreeMap<i64, Arc<dyn Any + Send + Sync>>> = RwLock::new(BTreeMap::new());
static NEXT_ID: AtomicI64 = AtomicI64::new(1);

pub fn open(object: impl Any + Send + Sync) -> i64 {
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    OPEN.write().insert(id, Arc::new(object));
    id
}

pub fn close(id: i64) {
    // Dropping may wait for a device, so the lock is released first.
    let object = OPEN.write().remove(&id);
    drop(object);
}

/// A share of the object, which keeps it alive even if another thread closes it.
pub fn by_id<T: Any + Send + Sync>(id: i64) -> Result<Arc<T>> {
    let object = OPEN.read().get(&id).cloned();
    object.and_then(|object| object.downcast().ok()).ok_or_else(|| {
        let kind = type_name::<T>().rsplit('_').next().unwrap_or_default();
        Failure::illegal_state(format!("the {kind} is closed"))
    })
}

/// Like [`by_id`], for a `Handle`.
pub fn get<T: Any + Send + Sync>(env: &mut Env<'_>, handle: &JObject<'_>) -> Result<Arc<T>> {
    by_id(env.get_field(handle, jni_str!("id"), jni_sig!("J"))?.j()?)
}
