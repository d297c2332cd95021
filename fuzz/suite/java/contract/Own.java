package truecopy.contract;

import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.runtime.state.ArrayListSerializer;
import org.apache.flink.types.Row;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Flink's own serializers, each for a type that gives it something to do. */
public final class Own {
    public static class Pojo {
        public int number;
        public Double boxed;
        public String text;
        public long[] array;
        public Inner inner;
    }

    public static class Inner {
        public String name;
    }

    public static class Derived extends Inner {
        public short extra;
    }

    // Each of these has the type of the values, by its name in a case.
    Pojo pojo;
    Tuple3<String, Long, Inner> tuple;
    Row row;
    List<String> list;
    Map<String, Long> map;
    Object kryo;
    ArrayList<Tuple2<Long, ArrayList<ArrayList<String>>>> listState;

    private Own() {}

    static Supplier<TypeSerializer<?>> serializer(String name, SerializerConfig config) {
        TypeInformation<?> type =
                switch (name) {
                    case "pojo" -> Types.POJO(Pojo.class);
                    case "tuple" -> Types.TUPLE(Types.STRING, Types.LONG, Types.POJO(Inner.class));
                    case "row" ->
                            Types.ROW(
                                    Types.INT,
                                    Types.STRING,
                                    Types.ROW(Types.DOUBLE, Types.BOOLEAN));
                    case "list" -> Types.LIST(Types.STRING);
                    case "map" -> Types.MAP(Types.STRING, Types.LONG);
                    case "kryo" -> Types.GENERIC(Object.class);
                    case "list-state" -> Types.TUPLE(Types.LONG, Types.GENERIC(ArrayList.class));
                    default ->
                            throw new IllegalArgumentException(
                                    "Flink has no serializer called " + name);
                };
        // As an operator's list state copies itself for a checkpoint.
        boolean isState = name.equals("list-state");
        return () ->
                isState
                        ? new ArrayListSerializer<>(type.createSerializer(config))
                        : type.createSerializer(config);
    }
}
