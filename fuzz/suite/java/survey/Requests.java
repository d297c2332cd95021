package truecopy.survey;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.util.InstantiationUtil;
import org.slf4j.impl.StaticLoggerBinder;

import truecopy.contract.Fault;
import truecopy.contract.Loader;
import truecopy.contract.Picture;
import truecopy.contract.Subject;
import truecopy.contract.Trial;
import truecopy.contract.Values;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** What truecopy may ask. */
final class Requests {
    private Catalogue catalogue;
    private JsonNode subjectKey;
    private Subject subject;

    /**
     * The last race less its schedule. Its calls are known to pass alone, and need not be tried so
     * again.
     */
    private JsonNode raceKey;

    private Trial lastRace;

    ObjectNode answer(JsonNode request) throws Exception {
        String op = request.required("op").asText();
        return switch (op) {
            case "list" -> Main.object().set("subjects", catalogue(request).subjects(request));
            case "open" -> open(request);
            case "make" -> make(request.required("value"));
            case "check" -> check(request);
            default -> throw new IllegalArgumentException("there is no op " + op);
        };
    }

    private Catalogue catalogue(JsonNode request) throws IOException {
        if (catalogue == null) {
            catalogue = new Catalogue(request.required("job").required("class_path"));
        }
        return catalogue;
    }

    private Subject subject(JsonNode request) throws ReflectiveOperationException {
        if (!request.required("subject").equals(subjectKey)) {
            subject = Subject.of(request.get("subject"), request.required("job"));
            subjectKey = request.get("subject");
        }
        return subject;
    }

    private ObjectNode open(JsonNode request) throws Exception {
        subjectKey = null;
        StaticLoggerBinder.takeLines();
        Subject opened = subject(request);
        TypeSerializer<Object> serializer;
        try {
            serializer = opened.fresh();
            if (serializer instanceof KryoSerializer<?> kryo) {
                // It makes the serializers that are registered with it only now.
                kryo.getKryo();
            }
        } catch (LinkageError failure) {
            throw new IllegalStateException(failure);
        }
        List<String> notes =
                new ArrayList<>(Choice.explain(opened, serializer, StaticLoggerBinder.takeLines()));
        try {
            InstantiationUtil.clone(serializer, Requests.class.getClassLoader());
        } catch (IOException | ClassNotFoundException | RuntimeException failure) {
            notes.add(
                    "It cannot be part of a job's graph, only be made in open(), since Java serialization fails: "
                            + failure);
        }
        Shapes shapes = new Shapes(catalogue(request), request.required("job").path("factories"));
        ObjectNode reply = Main.object().put("serializer", serializer.getClass().getName());
        reply.put("root", shapes.ofValues(opened, serializer)).set("shapes", shapes.all());
        Class<?> own =
                request.get("subject").has("of")
                        ? Loader.named(request.get("subject").get("name").asText())
                        : serializer.getClass();
        reply.putPOJO("constants", Constants.of(own, shapes.classes()))
                .put("has_statics", Constants.hasStatics(own));
        return reply.putPOJO("notes", notes);
    }

    private static ObjectNode make(JsonNode value) throws InterruptedException {
        try {
            Picture first = Picture.of(Values.build(value));
            // So that a constructor which reads the clock gives another value.
            Thread.sleep(2);
            boolean isSteady = first.equals(Picture.of(Values.build(value)));
            return Main.object()
                    .put("unmade", isSteady ? null : "it differs each time that it is made");
        } catch (ReflectiveOperationException | RuntimeException | LinkageError rejected) {
            return Main.object().put("unmade", Fault.reason(rejected));
        }
    }

    private ObjectNode check(JsonNode request)
            throws ReflectiveOperationException, InterruptedException {
        JsonNode key = request.deepCopy();
        JsonNode schedule =
                key.get("race") instanceof ObjectNode race ? race.remove("schedule") : null;
        boolean isAgain = schedule != null && key.equals(raceKey) && lastRace.race != null;
        Trial trial = isAgain ? lastRace : new Trial(subject(request), request);
        raceKey = key;
        lastRace = trial;
        ObjectNode reply = Main.object();
        try {
            if (isAgain) {
                trial.play(schedule);
            } else {
                trial.run();
            }
            if (request.path("sweep").asBoolean()) {
                trial.sweep();
            }
        } catch (Fault fault) {
            reply.putObject("fault")
                    .put("kind", fault.kind)
                    .put("at", fault.at)
                    .put("detail", fault.detail)
                    .put("value", fault.value)
                    .put("came_back", fault.cameBack)
                    .putPOJO("timeline", fault.timeline);
        }
        if (trial.race != null) {
            reply.put("switches", trial.race.switches);
            reply.putPOJO("forks", schedule.isEmpty() ? trial.race.forks : List.of());
        }
        return reply.put("checked", trial.checked)
                .putPOJO("unmade", trial.unmade)
                .putPOJO("refused", trial.refused);
    }
}
