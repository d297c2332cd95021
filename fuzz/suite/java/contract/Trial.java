package truecopy.contract;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** One check of one serializer, on those of a case's values that it takes. */
public final class Trial {
    private static final int TEST_SECONDS = 60;

    /**
     * Why a class would not make a value, and why the serializer would not write one, by the
     * value's number.
     */
    public final Map<Integer, String> unmade = new TreeMap<>();

    public final Map<Integer, String> refused = new TreeMap<>();

    /** How many values were checked. */
    public int checked;

    /** Null unless the check is of threads, and its calls pass alone. */
    public Race race;

    private final Subject subject;
    private final JsonNode trial;

    public Trial(Subject subject, JsonNode trial) {
        this.subject = subject;
        this.trial = trial;
    }

    /** What a finding's test calls. It fails for as long as the fault occurs. */
    public static void test(String json) throws Throwable {
        FutureTask<Throwable> task =
                new FutureTask<>(
                        () -> {
                            try {
                                new Loader(Trial.class).enter(Trial.class, "replay", json);
                                return null;
                            } catch (Throwable thrown) {
                                return thrown;
                            }
                        });
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        try {
            Throwable thrown = task.get(TEST_SECONDS, TimeUnit.SECONDS);
            if (thrown != null) {
                throw thrown;
            }
        } catch (TimeoutException | ExecutionException stuck) {
            throw new AssertionError(
                    "it was still running in " + Fault.placeOf(thread.getStackTrace()), stuck);
        }
    }

    static void replay(String json) throws Exception {
        JsonNode whole = new ObjectMapper().readTree(json);
        Trial trial =
                new Trial(Subject.of(whole.required("subject"), whole.required("job")), whole);
        trial.run();
        if (!trial.unmade.isEmpty()) {
            throw new AssertionError("a value can no longer be made: " + trial.unmade.values());
        }
        trial.sweep();
    }

    /**
     * An edit moves the points of a race, so its saved switch may miss one that is still there.
     * This tries each.
     */
    public void sweep() throws InterruptedException {
        if (race != null) {
            race.run(List.of());
            for (Turns.Switch fork : List.copyOf(race.forks.get(0))) {
                race.run(List.of(fork));
            }
        }
    }

    /** Throws a {@link Fault}. */
    public void run() throws InterruptedException {
        String check = trial.required("check").asText();
        List<Sample> samples = samples(check);
        checked = samples.size();
        if (!samples.isEmpty() && !check.equals("threads")) {
            new Contract(subject, samples).run(check);
        } else if (!samples.isEmpty()) {
            race = new Race(subject, samples, trial.required("race"));
            if (race.passesAlone()) {
                play(trial.required("race").path("schedule"));
            } else {
                race = null;
                checked = 0;
            }
        }
    }

    /** Runs the same calls again. */
    public void play(JsonNode schedule) throws InterruptedException {
        List<Turns.Switch> switches = new ArrayList<>();
        schedule.forEach(
                it ->
                        switches.add(
                                new Turns.Switch(
                                        it.required("site").asText(), it.required("nth").asInt())));
        race.run(switches);
    }

    /**
     * A value that fails its round trip would fail most checks, so only that one and the copies see
     * it.
     */
    private List<Sample> samples(String check) {
        List<Sample> samples = new ArrayList<>();
        TypeSerializer<Object> writer = subject.fresh();
        JsonNode values = trial.required("values");
        for (int at = 0; at < values.size(); at++) {
            Sample sample = make(at, values.get(at));
            if (sample == null) {
                continue;
            }
            try {
                sample.bytes = sample.writeWith(writer, "serialize");
                if (!check.equals("round-trip") && !check.startsWith("copy")) {
                    sample.readWith(writer, sample.bytes, "deserialize");
                }
                samples.add(sample);
            } catch (Fault fault) {
                // A failed call may leave anything behind, and would have ended the job.
                writer = subject.fresh();
                if (check.equals("round-trip")) {
                    refused.put(at, refusal(sample, fault));
                }
            }
        }
        return samples;
    }

    private Sample make(int at, JsonNode value) {
        try {
            return new Sample(value);
        } catch (ReflectiveOperationException | RuntimeException rejected) {
            unmade.put(at, Fault.reason(rejected));
            return null;
        }
    }

    /** Throws {@code fault}, unless a new serializer turns the value down too. */
    private String refusal(Sample sample, Fault fault) {
        try {
            sample.writeWith(subject.fresh(), "serialize");
        } catch (Fault again) {
            if (again.getCause() != null && Fault.isRefusal(again.getCause(), sample.picture)) {
                return Fault.rootOf(again).getClass().getSimpleName()
                        + (again.at == null ? "" : " in " + again.at);
            }
        }
        throw fault;
    }
}
