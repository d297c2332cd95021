package shop;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.text.ParseException;
import java.text.SimpleDateFormat;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Serializers that are sound on one thread only, each beside a twin that is sound on two. */
@SuppressWarnings("serial")
public final class Threads {
    public record Tick(int second) {}

    abstract static class Ticks extends Plain<Tick> {
        static void write(Tick tick, byte[] scratch, DataOutputView out) throws IOException {
            ByteBuffer.wrap(scratch).putInt(tick.second());
            out.write(scratch);
        }

        static Tick read(byte[] scratch, DataInputView in) throws IOException {
            in.readFully(scratch);
            return new Tick(ByteBuffer.wrap(scratch).getInt());
        }

        byte[] scratch() {
            return new byte[4];
        }

        @Override
        public void serialize(Tick tick, DataOutputView out) throws IOException {
            write(tick, scratch(), out);
        }

        @Override
        public Tick deserialize(DataInputView in) throws IOException {
            return read(scratch(), in);
        }

        @Override
        public Tick copy(Tick from) {
            return from;
        }
    }

    public static class Itself extends Ticks {
        private final byte[] scratch = new byte[4];

        @Override
        byte[] scratch() {
            return scratch;
        }
    }

    public static class ItselfTwin extends Itself {
        @Override
        public TypeSerializer<Tick> duplicate() {
            return new ItselfTwin();
        }
    }

    public static class Static extends Ticks {
        private static final byte[] SCRATCH = new byte[4];

        @Override
        byte[] scratch() {
            return SCRATCH;
        }

        @Override
        public TypeSerializer<Tick> duplicate() {
            return new Static();
        }
    }

    public static class StaticTwin extends Ticks {
        private static final ThreadLocal<byte[]> SCRATCH =
                ThreadLocal.withInitial(() -> new byte[4]);

        @Override
        byte[] scratch() {
            return SCRATCH.get();
        }
    }

    public static class HalfLocked extends Itself {
        @Override
        public synchronized void serialize(Tick tick, DataOutputView out) throws IOException {
            super.serialize(tick, out);
        }
    }

    public static class HalfLockedTwin extends HalfLocked {
        @Override
        public synchronized Tick deserialize(DataInputView in) throws IOException {
            return super.deserialize(in);
        }
    }

    /** It lends its buffer to one caller, if that one asks and takes in a single step. */
    public static class Pool extends Ticks {
        final AtomicBoolean isLent = new AtomicBoolean();
        private final byte[] pooled = new byte[4];

        boolean borrow() {
            boolean isFree = !isLent.get();
            isLent.set(true);
            return isFree;
        }

        @Override
        public void serialize(Tick tick, DataOutputView out) throws IOException {
            boolean hasIt = borrow();
            write(tick, hasIt ? pooled : new byte[4], out);
            isLent.compareAndSet(hasIt, false);
        }
    }

    public static class PoolTwin extends Pool {
        @Override
        boolean borrow() {
            while (!isLent.compareAndSet(false, true)) {
                Thread.onSpinWait();
            }
            return true;
        }
    }

    public static class LockOrder extends LockOrderTwin {
        @Override
        public Tick deserialize(DataInputView in) throws IOException {
            inner.lock();
            try {
                return super.deserialize(in);
            } finally {
                inner.unlock();
            }
        }
    }

    public static class LockOrderTwin extends Itself {
        final Lock inner = new ReentrantLock();

        @Override
        public synchronized void serialize(Tick tick, DataOutputView out) throws IOException {
            inner.lock();
            try {
                super.serialize(tick, out);
            } finally {
                inner.unlock();
            }
        }

        @Override
        public synchronized Tick deserialize(DataInputView in) throws IOException {
            return super.deserialize(in);
        }
    }

    /**
     * It gives up the write lock and keeps the read lock, behind which the other thread still
     * waits.
     */
    public static class DowngradeTwin extends Ticks {
        final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        private int latest;

        void downgrade() {
            lock.readLock().lock();
            lock.writeLock().unlock();
        }

        @Override
        public void serialize(Tick tick, DataOutputView out) throws IOException {
            lock.writeLock().lock();
            latest = tick.second();
            downgrade();
            out.writeInt(latest);
            lock.readLock().unlock();
        }
    }

    public static class Downgrade extends DowngradeTwin {
        @Override
        void downgrade() {
            lock.writeLock().unlock();
            lock.readLock().lock();
        }
    }

    public static class DateFormat extends Ticks {
        final SimpleDateFormat format = new SimpleDateFormat("yyyy-MM-dd HH:mm:ss Z");

        @Override
        public void serialize(Tick tick, DataOutputView out) throws IOException {
            out.writeUTF(format.format(tick.second() * 1000L));
        }

        @Override
        public Tick deserialize(DataInputView in) throws IOException {
            try {
                return new Tick((int) (format.parse(in.readUTF()).getTime() / 1000));
            } catch (ParseException failure) {
                throw new IOException(failure);
            }
        }
    }

    public static class DateFormatTwin extends DateFormat {
        @Override
        public TypeSerializer<Tick> duplicate() {
            return new DateFormatTwin();
        }
    }
}
