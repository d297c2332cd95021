package shop;

import java.util.ArrayList;
import java.util.List;

/** It has no equals, and its serializers refuse a null. */
public final class Order {
    public long id;
    public String name;
    public List<Byte> counts = new ArrayList<>();
}
