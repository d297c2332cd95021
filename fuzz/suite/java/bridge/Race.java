package bridge;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.typeutils.runtime.TupleSerializer;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * The checkpoint crash: a task copies its list state while an earlier checkpoint is still being written.
 * The threads run freely, so the counts vary.
 */
final class Race {
    private static final int ROWS = 8;
    private static final long TRIAL_NANOS = 25_000_000;
    private static final long HANG_MILLIS = 5_000;

    /** Kryo copies this field by field, until it comes to the token. */
    public static final class Event {
        List<List<String>> rows = new ArrayList<>();
        Token token;

        List<Object> contents() {
            return Arrays.asList(rows, token);
        }
    }

    public record Token(String thread) {}

    /** It cannot copy, so Flink falls back to writing the whole event and reading it again. */
    public static final class TokenSerializer extends Serializer<Token> {
        @Override
        public void write(Kryo kryo, Output out, Token token) {
            kryo.writeObject(out, token.thread());
        }

        @Override
        @SuppressWarnings("rawtypes") // The two versions of Kryo differ in the argument of this Class.
        public Token read(Kryo kryo, Input in, Class type) {
            return new Token(kryo.readObject(in, String.class));
        }
    }

    private interface Call {
        /** Whether the result was right. */
        boolean on(Tuple2<Long, Event> tuple) throws IOException;
    }

    private final AtomicLong calls = new AtomicLong();
    private final AtomicLong wrongValues = new AtomicLong();
    private long crashes;
    private long indexMinusOne;
    private String example;

    private Race() {}

    static ObjectNode run(int trials, boolean shared) throws InterruptedException {
        Race race = new Race();
        int done = 0;
        boolean hung = false;
        // A thread that hangs cannot be stopped, and would slow every later trial.
        for (; done < trials && !hung; done++) {
            hung = !race.trial(shared);
        }
        return Bridge.object().put("trials", done).put("calls", race.calls.get()).put("crashes", race.crashes)
                .put("index_minus_one", race.indexMinusOne).put("wrong_values", race.wrongValues.get())
                .put("hung", hung).put("example", race.example);
    }

    @SuppressWarnings("unchecked") // A class literal has no type arguments.
    private static TypeSerializer<Tuple2<Long, Event>> newSerializer() {
        SerializerConfigImpl config = new SerializerConfigImpl();
        config.registerTypeWithKryoSerializer(Token.class, TokenSerializer.class);
        KryoSerializer<Event> events = new KryoSerializer<>(Event.class, config);
        TypeSerializer<?>[] fields = {LongSerializer.INSTANCE, events};
        TypeSerializer<Tuple2<Long, Event>> tuples =
                new TupleSerializer<>((Class<Tuple2<Long, Event>>) (Class<?>) Tuple2.class, fields);
        // A running job's serializer has long been initialised.
        tuples.copy(tuple("warm-up", 0));
        return tuples;
    }

    private static Tuple2<Long, Event> tuple(String thread, long number) {
        Event event = new Event();
        for (int row = 0; row < ROWS; row++) {
            event.rows.add(new ArrayList<>(List.of(thread, thread + number)));
        }
        event.token = new Token(thread);
        return Tuple2.of(number, event);
    }

    private static boolean alike(Tuple2<Long, Event> expected, Tuple2<Long, Event> actual) {
        return expected.f0.equals(actual.f0) && actual.f1 != null
                && expected.f1.contents().equals(actual.f1.contents());
    }

    /** False if a thread hung. The first exception ends the trial, as it would end the job. */
    private boolean trial(boolean shared) throws InterruptedException {
        TypeSerializer<Tuple2<Long, Event>> task = newSerializer();
        TypeSerializer<Tuple2<Long, Event>> writer = shared ? task : task.duplicate();
        TypeSerializer<Tuple2<Long, Event>> restorer = newSerializer();
        AtomicReference<Throwable> crash = new AtomicReference<>();
        Phaser start = new Phaser(2);
        List<Thread> threads = List.of(
                thread("task", start, crash, tuple -> alike(tuple, task.copy(tuple))),
                thread("writer", start, crash, tuple -> {
                    DataOutputSerializer out = new DataOutputSerializer(64);
                    writer.serialize(tuple, out);
                    return restores(restorer, out.getCopyOfBuffer(), tuple);
                }));
        for (Thread thread : threads) {
            thread.join(HANG_MILLIS);
        }
        if (crash.get() != null) {
            String cause = Bridge.rootCause(crash.get()).toString();
            boolean isMinusOne = cause.contains("Index -1 ");
            crashes++;
            indexMinusOne += isMinusOne ? 1 : 0;
            example = example == null || isMinusOne ? cause : example;
        }
        return threads.stream().noneMatch(Thread::isAlive);
    }

    /** Bytes that cannot be read are a silent fault too: the checkpoint that holds them succeeded. */
    private static boolean restores(
            TypeSerializer<Tuple2<Long, Event>> restorer, byte[] record, Tuple2<Long, Event> tuple) {
        try {
            return alike(tuple, restorer.deserialize(new DataInputDeserializer(record)));
        } catch (IOException | RuntimeException | VirtualMachineError unreadable) {
            return false;
        }
    }

    private Thread thread(String name, Phaser start, AtomicReference<Throwable> crash, Call call) {
        Thread thread = new Thread(() -> {
            start.arriveAndAwaitAdvance();
            long began = System.nanoTime();
            try {
                for (long number = 0; crash.get() == null && System.nanoTime() - began < TRIAL_NANOS; number++) {
                    calls.incrementAndGet();
                    wrongValues.addAndGet(call.on(tuple(name, number)) ? 0 : 1);
                }
            } catch (IOException | RuntimeException | VirtualMachineError failure) {
                crash.compareAndSet(null, failure);
            }
        });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
