package shop;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;

import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;

import java.io.IOException;
import java.math.BigDecimal;

/** Serializers that lose some values, each beside a sound twin. */
@SuppressWarnings("serial")
public final class Values {
    public static class NarrowId extends Orders {
        @Override
        void writeId(long id, DataOutputView out) throws IOException {
            out.writeInt((int) id);
        }

        @Override
        long readId(DataInputView in) throws IOException {
            return in.readInt();
        }
    }

    public static class NarrowIdTwin extends NarrowId {
        @Override
        void writeId(long id, DataOutputView out) throws IOException {
            out.writeInt(Math.toIntExact(id));
        }
    }

    public static class Latin extends LatinTwin {
        @Override
        void writeName(String name, DataOutputView out) throws IOException {
            out.writeUTF(new String(name.getBytes(ISO_8859_1), ISO_8859_1));
        }
    }

    public static class LatinTwin extends Orders {
        @Override
        void writeName(String name, DataOutputView out) throws IOException {
            out.writeUTF(name);
        }

        @Override
        String readName(DataInputView in) throws IOException {
            return in.readUTF();
        }
    }

    public static class ShortSize extends Orders {
        @Override
        void writeSize(int size, DataOutputView out) throws IOException {
            out.writeShort(size);
        }

        @Override
        int readSize(DataInputView in) throws IOException {
            return in.readUnsignedShort();
        }
    }

    public static class ShortSizeTwin extends ShortSize {
        @Override
        void writeSize(int size, DataOutputView out) throws IOException {
            if (size > 0xffff) {
                throw new IllegalArgumentException("too many counts");
            }
            out.writeShort(size);
        }
    }

    public static class NullAsEmpty extends NullAsEmptyTwin {
        @Override
        void writeName(String name, DataOutputView out) throws IOException {
            StringValue.writeString(name == null ? "" : name, out);
        }
    }

    public static class NullAsEmptyTwin extends Orders {
        @Override
        void writeName(String name, DataOutputView out) throws IOException {
            StringValue.writeString(name, out);
        }

        @Override
        String readName(DataInputView in) throws IOException {
            return StringValue.readString(in);
        }
    }

    public static class Payment<T> {
        public T amount;
    }

    public static class Refund<T> extends Payment<T> {
        public boolean isPartial;
    }

    public static class Sliced extends SlicedTwin {
        @Override
        public void serialize(Payment<Short> payment, DataOutputView out) throws IOException {
            out.writeByte(0);
            out.writeShort(payment.amount);
        }
    }

    public static class SlicedTwin extends Plain<Payment<Short>> {
        private static int kindOf(Payment<Short> payment) {
            return payment instanceof Refund<Short> refund ? refund.isPartial ? 2 : 1 : 0;
        }

        private static Payment<Short> make(int kind, short amount) {
            Refund<Short> refund = new Refund<>();
            refund.isPartial = kind == 2;
            Payment<Short> payment = kind == 0 ? new Payment<>() : refund;
            payment.amount = amount;
            return payment;
        }

        @Override
        public void serialize(Payment<Short> payment, DataOutputView out) throws IOException {
            out.writeByte(kindOf(payment));
            out.writeShort(payment.amount);
        }

        @Override
        public Payment<Short> deserialize(DataInputView in) throws IOException {
            return make(in.readByte(), in.readShort());
        }

        @Override
        public Payment<Short> copy(Payment<Short> from) {
            return make(kindOf(from), from.amount);
        }
    }

    /** Its constructor checks one field and derives another, and its equals overlooks the scale. */
    public static final class Money {
        private final String currency;
        private final BigDecimal amount;
        private final int sign;

        public Money(String currency, BigDecimal amount) {
            if (!currency.matches("[A-Z]{3}")) {
                throw new IllegalArgumentException("no currency");
            }
            this.currency = currency;
            this.amount = amount;
            this.sign = amount.signum();
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Money money
                    && currency.equals(money.currency)
                    && amount.compareTo(money.amount) == 0;
        }

        @Override
        public int hashCode() {
            return sign;
        }
    }

    public static class KryoScale extends KryoScaleTwin {
        @Override
        public void write(Kryo kryo, Output out, Money money) {
            super.write(kryo, out, new Money(money.currency, money.amount.stripTrailingZeros()));
        }
    }

    public static class KryoScaleTwin extends Serializer<Money> {
        @Override
        public void write(Kryo kryo, Output out, Money money) {
            out.writeString(money.currency);
            out.writeString(money.amount.toString());
        }

        @Override
        @SuppressWarnings("rawtypes")
        public Money read(Kryo kryo, Input in, Class type) {
            return new Money(in.readString(), new BigDecimal(in.readString()));
        }

        @Override
        public Money copy(Kryo kryo, Money money) {
            return money;
        }
    }
}
