//! The default limit, counting, and waiting.

use arrow::buffer::Buffer;
use futures::FutureExt;
use sedonaj_model::memory::Allowance;
use sedonaj_model::{ErrorKind, PixelBuffer};
use sedonaj_reader::{Account, Reader, default_limit};
use sedonaj_store::tasks;

const MIB: usize = 1 << 20;
const GIB: usize = 1 << 30;

#[test]
fn the_default_is_half_of_what_the_heap_leaves() {
    assert_eq!(default_limit(16 * GIB, 4 * GIB), 6 * GIB);
    assert_eq!(default_limit(16 * GIB, 64 * GIB), GIB / 2);
}

#[tokio::test]
async fn contexts_that_share_a_limit_wait_for_each_other() {
    let allowance = Allowance::new(Some(100));
    let [first, second] = [allowance.clone(), allowance].map(Reader::within);
    let held = first.memory().try_reserve(70).unwrap();
    assert_eq!((first.memory().reserved(), second.memory().reserved(), second.memory().available()), (70, 0, 30));
    assert!(second.memory().try_reserve(31).is_none());

    let query = Account::open(second.memory().clone());
    let (granted, ()) = tokio::join!(biased; query.reserve(100, "a test"), async { drop(held) });
    assert_eq!(granted.unwrap().bytes(), 100);
}

#[tokio::test]
async fn a_waiter_fails_only_once_every_query_waits() {
    let reader = Reader::new(Some(100));
    let [first, second] = [(); 2].map(|()| Account::open(reader.memory().clone()));
    let holding = |query| async move {
        let _held = Account::reserve(query, 40, "a test").await?;
        tokio::task::yield_now().await;
        query.reserve(60, "a test").await.map(drop)
    };
    // Neither can go on until the other has failed.
    let outcomes = <[_; 2]>::from(tokio::join!(holding(&first), holding(&second)));
    let failures: Vec<_> = outcomes.into_iter().filter_map(|outcome| Some(outcome.err()?.kind())).collect();
    assert_eq!(failures, [ErrorKind::Memory]);
}

#[tokio::test]
async fn a_waiter_outlasts_a_query_that_works() {
    let reader = Reader::new(Some(100));
    let [slow, waiting] = [(); 2].map(|()| Account::open(reader.memory().clone()));
    let held = slow.try_reserve(70).unwrap();
    let work = tokio::time::sleep(sedonaj_reader::PATIENCE * 9 / 8).map(|()| drop(held));
    assert!(tokio::join!(waiting.reserve(60, "a test"), work).0.is_ok());
}

#[tokio::test]
async fn pixels_are_counted_for_as_long_as_they_live() {
    let reader = Reader::new(Some(MIB));
    let room = reader.memory().try_reserve(1000).unwrap();
    let work = async {
        drop(PixelBuffer::dirty(900)?);
        assert_eq!(reader.memory().reserved(), 1000, "scratch gives its room back");
        let foreseen = PixelBuffer::zeroed(600)?;
        assert_eq!(reader.memory().reserved(), 1000);
        Ok::<_, sedonaj_model::Error>((foreseen, tasks::spawn(async { PixelBuffer::dirty(5000) }).await?))
    };
    let (foreseen, unforeseen) = room.spend(work).await.unwrap();
    drop(room);
    assert_eq!(reader.memory().reserved(), 5600);
    let slice = Buffer::from(unforeseen).slice(10);
    drop(foreseen);
    assert_eq!(reader.memory().reserved(), 5000);
    drop(slice);
    assert_eq!(reader.memory().reserved(), 0);
}

#[test]
fn unforeseen_pixels_pass_the_limit_by_little() {
    let reader = Reader::new(Some(256 * MIB));
    let make = |_| reader.memory().force_reserve(0).spend_now(|| PixelBuffer::dirty(64 * MIB));
    let made: Vec<_> = (0..6).map(make).collect();
    assert_eq!(made.iter().position(Result::is_err), Some(5));
    assert_eq!(made[5].as_ref().unwrap_err().kind(), ErrorKind::Memory);
}

#[test]
fn shared_bytes_are_counted_once() {
    let reader = Reader::new(None);
    let (room, bytes) = (reader.memory().force_reserve(0), Buffer::from_vec((0..100).collect::<Vec<u8>>()));
    let first = room.attach(bytes.slice_with_length(10, 2));
    let others = [room.attach(first.clone()), room.attach(bytes.slice(99))];
    assert_eq!((&first[..], &others[1][..], reader.memory().reserved()), (&[10, 11][..], &[99][..], 100));
    drop((first, others));
    assert_eq!(reader.memory().reserved(), 0);
}
