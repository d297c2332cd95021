package truecopy.contract;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * One thread uses a serializer and another its duplicate. Each must get what it gets when it runs
 * alone.
 */
public final class Race {
    private final Subject subject;
    private final List<Sample> samples;
    private final JsonNode threads;
    private final boolean isShared;
    private final boolean isWarm;

    /** For each thread, the first visit to each site in each call, and the last of all. */
    public final List<Set<Turns.Switch>> forks =
            List.of(new LinkedHashSet<>(), new LinkedHashSet<>());

    /** How many switches the last run made. */
    public int switches;

    Race(Subject subject, List<Sample> samples, JsonNode race) {
        this.subject = subject;
        this.samples = samples;
        threads = race.required("threads");
        isShared = race.path("shared").asBoolean();
        isWarm = race.path("warm").asBoolean();
    }

    /** One call, with all that it needs made beforehand, so that only the serializer has points. */
    private final class Call {
        final String name;
        final Sample sample;
        private final Object value;
        private final Object target;
        private final DataInputDeserializer in;
        private final Output out = new Output();
        private Object result;

        Call(JsonNode call) {
            name = call.required("call").asText();
            sample = samples.get(Math.floorMod(call.required("value").asInt(), samples.size()));
            value = name.equals("serialize") || name.startsWith("copy") ? sample.make() : null;
            target = name.endsWith("reuse") ? sample.make() : null;
            in = new DataInputDeserializer(sample.bytes);
        }

        void make(TypeSerializer<Object> serializer) {
            result = sample.during(name, () -> resultOf(serializer));
        }

        /** For a call that writes, the output. */
        private Object resultOf(TypeSerializer<Object> serializer) throws IOException {
            if (name.equals("serialize")) {
                serializer.serialize(value, out);
            } else if (name.equals("stream-copy")) {
                serializer.copy(in, out);
            }
            return switch (name) {
                case "deserialize" -> serializer.deserialize(in);
                case "reuse" -> serializer.deserialize(target, in);
                case "copy" -> serializer.copy(value);
                case "copy-reuse" -> serializer.copy(value, target);
                default -> out;
            };
        }

        void judge() {
            if (result != out) {
                sample.expect(result, name + " gave another value");
            } else if (!Arrays.equals(out.getCopyOfBuffer(), sample.bytes)) {
                sample.readWith(
                        subject.fresh(), out.getCopyOfBuffer(), "reading what " + name + " wrote");
            }
        }
    }

    private List<Call> callsOf(int thread) {
        List<Call> calls = new ArrayList<>();
        threads.path(thread).forEach(call -> calls.add(new Call(call)));
        return calls;
    }

    /** The two threads' serializers. */
    private List<TypeSerializer<Object>> pair() {
        TypeSerializer<Object> first = subject.fresh();
        warm(first);
        TypeSerializer<Object> second =
                isShared ? first : samples.get(0).during("duplicate", first::duplicate);
        warm(second);
        return Arrays.asList(first, second);
    }

    private void warm(TypeSerializer<Object> serializer) {
        if (isWarm) {
            callsOf(1).forEach(call -> call.make(serializer));
        }
    }

    /**
     * If a call fails on one thread, another check has that fault. This also initialises every
     * class.
     */
    boolean passesAlone() {
        try {
            for (int thread = 0; thread < 2; thread++) {
                TypeSerializer<Object> serializer = pair().get(thread);
                List<Call> calls = callsOf(thread);
                calls.forEach(call -> call.make(serializer));
                calls.forEach(Call::judge);
            }
            return true;
        } catch (Fault alone) {
            return false;
        }
    }

    /** With no switch, it notes the {@link #forks}. */
    void run(List<Turns.Switch> schedule) throws InterruptedException {
        List<TypeSerializer<Object>> serializers = pair();
        List<List<Call>> calls = List.of(callsOf(0), callsOf(1));
        List<Error> thrown = Collections.synchronizedList(new ArrayList<>());
        List<Consumer<Turns.Player>> works = new ArrayList<>();
        for (int thread : new int[] {0, 1}) {
            Set<Turns.Switch> noted = schedule.isEmpty() ? forks.get(thread) : null;
            TypeSerializer<Object> own = serializers.get(thread);
            works.add(player -> play(player, own, calls.get(thread), noted, thrown));
        }
        Turns turns = new Turns(schedule);
        boolean hasEnded = turns.play(works);
        switches = turns.switches();
        try {
            if (turns.clash != null) {
                throw new Fault("raced", null, turns.clash, null);
            } else if (!thrown.isEmpty()) {
                throw thrown.get(0);
            } else if (!hasEnded) {
                throw new Fault("deadlock", null, "a lock is never released", null);
            }
            judge(0, calls.get(0), turns);
            judge(1, calls.get(1), turns);
        } catch (Fault fault) {
            boolean isItself = !isShared && serializers.get(0) == serializers.get(1);
            fault.detail += isItself ? "; duplicate gives the serializer itself" : "";
            fault.timeline = List.copyOf(turns.steps);
            throw fault;
        }
    }

    private static void judge(int thread, List<Call> calls, Turns turns) {
        try {
            calls.forEach(Call::judge);
        } catch (Fault fault) {
            turns.steps.add(new Turns.Step(thread, "FAILS: a wrong result"));
            // Which field is spoilt, and how, depends on the values and not on the cause.
            Fault wrong = new Fault("value-changed", null, fault.detail, fault.value);
            wrong.cameBack = fault.cameBack;
            throw wrong;
        }
    }

    private static void play(
            Turns.Player player,
            TypeSerializer<Object> serializer,
            List<Call> calls,
            Set<Turns.Switch> forks,
            List<Error> thrown) {
        Map<String, Integer> visits = new LinkedHashMap<>();
        Set<String> inThisCall = new HashSet<>();
        if (forks != null) {
            player.listener =
                    site -> {
                        int nth = visits.merge(site, 1, Integer::sum);
                        if (inThisCall.add(site)) {
                            forks.add(new Turns.Switch(site, nth));
                        }
                    };
        }
        try {
            for (Call call : calls) {
                inThisCall.clear();
                player.note(call.name);
                call.make(serializer);
            }
            player.note("ends");
        } catch (Fault | LinkageError failure) {
            player.note("FAILS: an exception");
            thrown.add(failure);
        }
        visits.forEach((site, nth) -> forks.add(new Turns.Switch(site, nth)));
    }
}
