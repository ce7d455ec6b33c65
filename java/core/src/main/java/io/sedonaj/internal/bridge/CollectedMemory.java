package io.sedonaj.internal.bridge;

import java.lang.ref.Cleaner;
import org.apache.arrow.memory.AllocationManager;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.ReferenceManager;
import org.apache.arrow.memory.RootAllocator;

/**
 * Memory for loaders, which the garbage collector frees if nobody else does. A cancelled future
 * drops its value, and a loader that throws drops its buffers; freeing those any sooner could pull
 * them from under a thread that is still writing. It is the engine's, which recycles it whichever
 * thread asks.
 */
final class CollectedMemory extends AllocationManager {
  private static final ArrowBuf EMPTY = new ArrowBuf(ReferenceManager.NO_OP, null, 0, 0);

  private final Block block;
  private final Cleaner.Cleanable cleanable;

  private CollectedMemory(BufferAllocator allocator, long size) {
    super(allocator);
    block = new Block(allocator, Native.allocate(size), size);
    cleanable = Cleanup.whenUnreachable(this, block);
  }

  static BufferAllocator newAllocator() {
    var factory =
        new Factory() {
          @Override
          public AllocationManager create(BufferAllocator allocator, long size) {
            return new CollectedMemory(allocator, size);
          }

          @Override
          public ArrowBuf empty() {
            return EMPTY;
          }
        };
    return new RootAllocator(
        RootAllocator.configBuilder()
            .allocationManagerFactory(factory)
            // Arrow's default rounds up to a power of two, which the budget does not expect.
            .roundingPolicy(size -> (size + 7) & ~7L)
            .build());
  }

  @Override
  public long getSize() {
    return block.size;
  }

  @Override
  protected long memoryAddress() {
    return block.address;
  }

  @Override
  protected void release0() {
    block.released = true;
    cleanable.clean();
  }

  private static final class Block implements Runnable {
    final BufferAllocator allocator;
    final long address;
    final long size;
    volatile boolean released;

    Block(BufferAllocator allocator, long address, long size) {
      this.allocator = allocator;
      this.address = address;
      this.size = size;
    }

    @Override
    public void run() {
      Native.free(address);
      if (!released) {
        allocator.releaseBytes(size);
      }
    }
  }
}
