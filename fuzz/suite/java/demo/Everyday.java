package demo;

import java.io.IOException;
import java.math.RoundingMode;
import java.net.InetSocketAddress;
import java.net.MalformedURLException;
import java.net.URI;
import java.time.*;
import java.time.temporal.ChronoUnit;
import java.util.*;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.*;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Values of the JDK's everyday classes, and of generic classes that the two versions of Kryo see
 * differently.
 *
 * <p>A seed gives the same value in every JVM, so what Flink 1.x writes can be held to what Flink
 * 2.x does.
 */
public final class Everyday implements LongFunction<Object> {
    enum Color {
        RED,
        BLUE
    }

    enum Op {
        ADD {},
        NEG {}
    }

    static final class Tag {}

    static class Keyed<K> {
        K key;
        List<K> more;
    }

    static class Named extends Keyed<String> {}

    static class Labelled<A, K> extends Keyed<K> {
        A label;
    }

    static class Renamed<V> extends Keyed<V> {
        Map<V, Long> counts;
    }

    static class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
        Instant at;
        Color color;
        long[] offsets;
        ArrayList<String> notes;
    }

    static class Bounds {
        Named named;
        List<? extends String> upper;
        List<? super Tag> lower;
        Map<String, ?> open;
        Labelled<Integer, String> labelled;
        Renamed<String> renamed;
        Keyed<Long>[] keyed;
        List<List<String>[]> shelves;
        Optional<String> name;
        Optional<List<Color>> colors;
        AtomicReference<String> latest;
        Map.Entry<String, Integer> entry;
        EnumSet<Op> ops;
        PriorityQueue<String> queue;
    }

    private static final int MOST_LEVELS = 3;
    private static final List<String> ZONES =
            List.of(
                    "Europe/Berlin",
                    "America/St_Johns",
                    "Australia/Lord_Howe",
                    "UTC",
                    "GMT+02:00",
                    "Z",
                    "-03:30");

    private Random random;
    private final List<Object> made = new ArrayList<>();

    @Override
    public Object apply(long seed) {
        random = new Random(seed * 0x9e3779b97f4a7c15L);
        made.clear();
        return value(0);
    }

    private Object value(int level) {
        if (!made.isEmpty() && random.nextInt(8) == 0) {
            return pick(made);
        }
        Object value =
                level < MOST_LEVELS && random.nextInt(2 + level) == 0 ? holder(level + 1) : leaf();
        made.add(value);
        return value;
    }

    private Object holder(int level) {
        return switch (random.nextInt(9)) {
            case 0 -> Optional.of(value(level));
            case 1 -> new AtomicReference<>(value(level));
            case 2 -> new AbstractMap.SimpleImmutableEntry<>(value(level), value(level));
            case 3 -> Arrays.asList(several(() -> value(level)).toArray());
            case 4 -> several(() -> value(level)).toArray();
            case 5 -> bounds();
            default -> several(() -> value(level));
        };
    }

    private Object leaf() {
        return switch (random.nextInt(36)) {
            case 0 -> date();
            case 1 -> time();
            case 2 -> date().atTime(time());
            case 3 -> offset();
            case 4 -> ZoneId.of(pick(ZONES));
            case 5 -> ZonedDateTime.of(date(), time(), ZoneId.of(pick(ZONES)));
            case 6 -> OffsetDateTime.of(date(), time(), offset());
            case 7 -> time().atOffset(offset());
            case 8 ->
                    pick(List.of(Year.from(date()), YearMonth.from(date()), MonthDay.from(date())));
            case 9 -> Period.of(number(), number(), number());
            case 10 ->
                    pick(
                            List.of(
                                    date().getDayOfWeek(),
                                    date().getMonth(),
                                    pick(List.of(ChronoUnit.values()))));
            case 11 ->
                    pick(
                            List.of(
                                    pick(List.of(TimeUnit.values())),
                                    pick(List.of(RoundingMode.values()))));
            case 12 ->
                    pick(
                            List.of(
                                    OptionalInt.of(number()),
                                    OptionalLong.of(-number()),
                                    OptionalDouble.of(number())));
            case 13 ->
                    pick(
                            List.of(
                                    OptionalInt.empty(),
                                    OptionalLong.empty(),
                                    OptionalDouble.empty(),
                                    Optional.empty()));
            case 14 ->
                    pick(
                            List.of(
                                    Locale.ROOT,
                                    Locale.GERMAN,
                                    Locale.US,
                                    Locale.UK,
                                    new Locale("de", "CH", "1996")));
            case 15 -> pick(List.of(some(Color.class), some(Op.class), some(DayOfWeek.class)));
            case 16 -> some(Character.UnicodeScript.class);
            case 17 -> bits();
            case 18 -> URI.create("s3://bucket/" + "x".repeat(random.nextInt(70)));
            case 19 -> url();
            case 20 -> InetSocketAddress.createUnresolved("host" + text(), random.nextInt(1 << 16));
            case 21 -> Pattern.compile("a+" + text());
            case 22 ->
                    pick(List.of(Currency.getInstance("EUR"), TimeZone.getTimeZone(pick(ZONES))));
            case 23 -> calendar();
            case 24 ->
                    pick(
                            List.of(
                                    int.class,
                                    Long.class,
                                    String.class,
                                    List.class,
                                    Color.class,
                                    Op[].class));
            case 25 -> random.nextBoolean() ? new StringBuilder(text()) : new StringBuffer(text());
            case 26 ->
                    pick(
                            List.of(
                                    new AtomicInteger(number()),
                                    new AtomicLong(number()),
                                    new AtomicBoolean(true)));
            case 27 -> failure();
            case 28 -> queue();
            case 29 -> Arrays.asList(several(this::text).toArray(String[]::new));
            case 30 ->
                    pick(
                            List.of(
                                    Arrays.asList(Op.ADD),
                                    Arrays.asList(Op.ADD, Op.NEG),
                                    Arrays.<Number>asList(1)));
            case 31 -> new ConcurrentSkipListMap<>(Map.of(text(), number()));
            case 32 ->
                    pick(
                            List.of(
                                    new AtomicIntegerArray(new int[] {number()}),
                                    new AtomicLongArray(2)));
            case 33 -> new UUID(random.nextLong(), number());
            default -> text();
        };
    }

    @SuppressWarnings("unchecked") // Java has no other way to make an array of a generic type.
    private Bounds bounds() {
        Bounds bounds = new Bounds();
        bounds.named = maybe(() -> keyed(new Named(), this::text));
        bounds.upper = maybe(() -> several(this::text));
        bounds.lower = maybe(() -> several(Tag::new));
        bounds.open = maybe(() -> new TreeMap<>(Map.of(text(), number())));
        bounds.labelled = maybe(() -> keyed(new Labelled<>(), this::text));
        bounds.renamed = maybe(() -> keyed(new Renamed<>(), this::text));
        if (bounds.renamed != null) {
            bounds.renamed.counts = new TreeMap<>(Map.of(text(), 7L));
        }
        bounds.keyed =
                maybe(
                        () ->
                                (Keyed<Long>[])
                                        several(() -> keyed(new Keyed<>(), () -> 7L))
                                                .toArray(Keyed<?>[]::new));
        bounds.shelves =
                maybe(() -> several(() -> (List<String>[]) new List<?>[] {several(this::text)}));
        bounds.name = maybe(() -> Optional.ofNullable(maybe(this::text)));
        bounds.colors = maybe(() -> Optional.of(several(() -> Color.RED)));
        bounds.latest = maybe(() -> new AtomicReference<>(maybe(this::text)));
        bounds.entry = maybe(() -> new AbstractMap.SimpleEntry<>(text(), number()));
        bounds.ops = maybe(() -> some(Op.class));
        bounds.queue = maybe(this::queue);
        return bounds;
    }

    private <K, T extends Keyed<K>> T keyed(T keyed, Supplier<K> key) {
        keyed.key = maybe(key);
        keyed.more = maybe(() -> several(key));
        return keyed;
    }

    private Throwable failure() {
        Failure own = new Failure();
        own.at = maybe(() -> Instant.ofEpochMilli(number()));
        own.color = maybe(() -> Color.BLUE);
        own.offsets = maybe(() -> new long[] {number()});
        own.notes = maybe(() -> several(this::text));
        Throwable failure = pick(List.of(own, new IOException(text()), new AssertionError(text())));
        // Where it was made differs between the JVMs.
        StackTraceElement frame = new StackTraceElement("demo.Job", "run", "Job.java", number());
        failure.setStackTrace(several(() -> frame).toArray(StackTraceElement[]::new));
        return random.nextInt(3) == 0 ? failure.initCause(failure()) : failure;
    }

    private PriorityQueue<String> queue() {
        Comparator<String> order = maybe(Collections::reverseOrder);
        PriorityQueue<String> queue = new PriorityQueue<>(order);
        queue.addAll(several(this::text));
        return queue;
    }

    private Calendar calendar() {
        Calendar calendar =
                new GregorianCalendar(TimeZone.getTimeZone(pick(ZONES)), Locale.GERMANY);
        calendar.setTimeInMillis(1000L * number());
        calendar.setLenient(random.nextBoolean());
        return calendar;
    }

    private Object url() {
        try {
            return URI.create(
                            pick(
                                    List.of(
                                            "https://u@example.org:8/a?q#r",
                                            "file:/a",
                                            "http://example.org")))
                    .toURL();
        } catch (MalformedURLException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    private BitSet bits() {
        BitSet bits = new BitSet(random.nextInt(200));
        several(() -> random.nextInt(200)).forEach(bits::flip);
        return bits;
    }

    private <E extends Enum<E>> EnumSet<E> some(Class<E> type) {
        EnumSet<E> set = EnumSet.noneOf(type);
        set.addAll(several(() -> pick(List.of(type.getEnumConstants()))));
        return set;
    }

    private LocalDate date() {
        return LocalDate.ofEpochDay(
                random.nextInt(8) == 0 ? number() : 3000 + random.nextInt(16000));
    }

    private LocalTime time() {
        Supplier<Integer> part = () -> random.nextBoolean() ? 0 : random.nextInt(60);
        return LocalTime.of(random.nextInt(24), part.get(), part.get(), part.get() * 16_000_001);
    }

    private ZoneOffset offset() {
        return ZoneOffset.ofTotalSeconds(
                (random.nextInt(145) - 72) * (random.nextBoolean() ? 900 : 7));
    }

    private int number() {
        return random.nextInt() >> random.nextInt(32);
    }

    private String text() {
        return pick(List.of("a", "é", "\ud83d\ude00", "xyz"))
                .repeat(random.nextInt(random.nextBoolean() ? 3 : 30));
    }

    private <T> T maybe(Supplier<T> make) {
        return random.nextInt(3) == 0 ? null : make.get();
    }

    private <T> ArrayList<T> several(Supplier<T> make) {
        return new ArrayList<>(Stream.generate(make).limit(random.nextInt(4)).toList());
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
