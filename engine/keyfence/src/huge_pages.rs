//! Backs large buffers with huge pages. Faulting them in 4 KiB at a time was a third of the cost of a large event.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

use rustix::mm::{Advice, madvise};

const HUGE_PAGE: usize = 2 << 20;
/// Clearing a huge page costs about as much as faulting in this much.
const LARGE: usize = 256 << 10;

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

/// A large layout in whole huge pages, and any other as it is.
fn widened(layout: Layout) -> Layout {
    layout.align_to(HUGE_PAGE).ok().filter(|_| layout.size() >= LARGE).map_or(layout, |wide| wide.pad_to_align())
}

// SAFETY: each block comes from `System` and goes back to it under the same widened layout, which covers the caller's.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = unsafe { System.alloc(widened(layout)) };
        if layout.size() >= LARGE && !block.is_null() {
            // This advice changes no byte, and a kernel without huge pages merely declines it.
            _ = unsafe { madvise(block.cast(), widened(layout).size(), Advice::LinuxHugepage) };
        }
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, widened(layout)) }
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        let new = unsafe { Layout::from_size_align_unchecked(size, old.align()) };
        if old.size().max(size) < LARGE {
            return unsafe { System.realloc(block, old, size) };
        }
        if widened(old) == widened(new) {
            return block;
        }
        let moved = unsafe { self.alloc(new) };
        if !moved.is_null() {
            unsafe { moved.copy_from_nonoverlapping(block, old.size().min(size)) };
            unsafe { self.dealloc(block, old) };
        }
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_keeps_its_bytes_as_it_grows_and_shrinks_across_each_threshold() {
        let mut buffer = vec![7_u8; 100];
        for size in [LARGE - 1, LARGE, HUGE_PAGE, HUGE_PAGE + 1, 3 * HUGE_PAGE, LARGE, 100] {
            buffer.reserve_exact(size.saturating_sub(buffer.len()));
            buffer.resize(size, 7);
            buffer.shrink_to_fit();
            assert_eq!(buffer, vec![7; size]);
            assert!(size < LARGE || buffer.as_ptr().addr().is_multiple_of(HUGE_PAGE));
        }
    }
}
