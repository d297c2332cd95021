package truecopy.contract;

import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Currency;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * The classes of the JDK whose values are made from text. Each has its edges, a plain value first.
 */
public final class Leaves {
    public record Leaf(Function<String, Object> parse, List<String> edges) {}

    private static final Map<Class<?>, Leaf> ALL = new HashMap<>();
    private static final String MILLIS = "1709210096123 0 -1 4102444800000";
    private static final String INSTANTS =
            "2024-02-29T12:34:56Z 1970-01-01T00:00:00Z 1969-12-31T23:59:59.5Z "
                    + "2100-01-01T00:00:00.123456789Z";

    static {
        add(Boolean.class, Boolean::valueOf, "true false");
        add(Byte.class, Byte::valueOf, "1 0 -1 127 -128");
        add(Short.class, Short::valueOf, "1 0 -1 128 256 32767 -32768");
        add(
                Integer.class,
                Integer::valueOf,
                "1 0 -1 128 256 32768 65536 16777217 2147483647 -2147483648");
        add(
                Long.class,
                Long::valueOf,
                "1 0 -1 128 65536 2147483648 4294967296 9007199254740993 "
                        + "9223372036854775807 -9223372036854775808");
        add(
                Float.class,
                Float::valueOf,
                "1.5 0.0 -0.0 0.1 -1.0 1.4E-45 3.4028235E38 NaN Infinity -Infinity");
        add(
                Double.class,
                Double::valueOf,
                "1.5 0.0 -0.0 0.1 -1.0 0.09090909090909091 4.9E-324 "
                        + "1.7976931348623157E308 NaN Infinity -Infinity");
        add(Character.class, text -> text.charAt(0), "a \0 \u00e9 \u20ac \uffff");
        add(String.class, text -> text, "a");
        add(StringBuilder.class, StringBuilder::new, "a \u20ac");
        add(
                BigInteger.class,
                BigInteger::new,
                "1 0 -1 128 18446744073709551616 -18446744073709551617");
        add(
                BigDecimal.class,
                BigDecimal::new,
                "1.25 0 1.50 -0.001 1E+3 1E-200 12345678901234567890.123456789");
        add(
                UUID.class,
                UUID::fromString,
                "67e55044-10b1-426f-9247-bb680e5fe0c8 0-0-0-0-0 ffffffff-ffff-ffff-ffff-1");
        add(Date.class, text -> new Date(Long.parseLong(text)), MILLIS);
        add(java.sql.Date.class, java.sql.Date::valueOf, "2024-02-29 1970-01-01 1969-12-31");
        add(Time.class, Time::valueOf, "12:34:56 00:00:00");
        add(Timestamp.class, text -> Timestamp.from(Instant.parse(text)), INSTANTS);
        add(Instant.class, Instant::parse, INSTANTS);
        add(LocalDate.class, LocalDate::parse, "2024-02-29 1970-01-01 1969-12-31 9999-12-31");
        add(LocalTime.class, LocalTime::parse, "12:34:56 00:00 23:59:59.999999999");
        add(LocalDateTime.class, LocalDateTime::parse, INSTANTS.replace("Z", ""));
        add(OffsetDateTime.class, OffsetDateTime::parse, INSTANTS + " 2024-02-29T12:34:56+05:30");
        add(
                ZonedDateTime.class,
                ZonedDateTime::parse,
                INSTANTS + " 2024-10-27T02:30+01:00[Europe/Paris]");
        add(Duration.class, Duration::parse, "PT90S PT0S PT-1.000000005S PT876000H");
        add(Period.class, Period::parse, "P1Y2M3D P0D P-1D");
        add(Year.class, Year::parse, "2024 1969");
        add(YearMonth.class, YearMonth::parse, "2024-02 1969-12");
        add(ZoneId.class, ZoneId::of, "Europe/Paris UTC +05:30");
        add(ZoneOffset.class, ZoneOffset::of, "+05:30 Z -08:00");
        add(Locale.class, Locale::forLanguageTag, "en-US de und");
        add(Currency.class, Currency::getInstance, "USD JPY");
        add(URI.class, URI::create, "https://example.com/a?b=c%20d urn:a:b");
        add(File.class, File::new, "a.txt /a/b");
        add(Pattern.class, Pattern::compile, "a+ .");
        add(
                BitSet.class,
                text -> BitSet.valueOf(HexFormat.of().parseHex(text)),
                "05 00 000000000000000080");
        add(ByteBuffer.class, Leaves::buffer, "0102 00 ff80ff 07|0102");
        add(InetAddress.class, Leaves::address, "c0000201 20010db8000000000000000000000001");
        add(Charset.class, Charset::forName, "UTF-8 ISO-8859-1");
        add(TimeZone.class, TimeZone::getTimeZone, "Europe/Paris UTC");
        add(
                Calendar.class,
                text -> GregorianCalendar.from(ZonedDateTime.parse(text)),
                "2024-02-29T12:34:56.123Z 1969-12-31T23:59:59+01:00[Europe/Paris]");
        add(
                AtomicBoolean.class,
                text -> new AtomicBoolean(Boolean.parseBoolean(text)),
                "true false");
        add(
                AtomicInteger.class,
                text -> new AtomicInteger(Integer.parseInt(text)),
                "1 0 -2147483648");
        add(
                AtomicLong.class,
                text -> new AtomicLong(Long.parseLong(text)),
                "1 0 -9223372036854775808");
        // For a factory.
        add(Random.class, text -> new Random(Long.parseLong(text)), "1 2 3");
    }

    private Leaves() {}

    private static void add(Class<?> type, Function<String, Object> parse, String edges) {
        ALL.put(type, new Leaf(parse, List.of(edges.split(" "))));
    }

    /** What comes before a bar has been read already. */
    private static ByteBuffer buffer(String hex) {
        return ByteBuffer.wrap(HexFormat.of().parseHex(hex.replace("|", "")))
                .position(Math.max(0, hex.indexOf('|') / 2));
    }

    private static InetAddress address(String hex) {
        try {
            return InetAddress.getByAddress(HexFormat.of().parseHex(hex));
        } catch (UnknownHostException wrongLength) {
            throw new IllegalArgumentException(wrongLength);
        }
    }

    /** Null if it is none. An enum is one. */
    public static Leaf of(Class<?> type) {
        return type.isEnum() ? ALL.computeIfAbsent(type, Leaves::ofEnum) : ALL.get(type);
    }

    private static Leaf ofEnum(Class<?> type) {
        List<?> constants = List.of(type.getEnumConstants());
        List<String> names =
                constants.stream().map(constant -> ((Enum<?>) constant).name()).toList();
        return new Leaf(name -> constants.get(names.indexOf(name)), names);
    }
}
