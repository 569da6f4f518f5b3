import CProtobuf
import HubCore

/// A message that protobuf-c has unpacked. A field that was left out reads as zero or as empty, as in any protobuf.
public final class Record {
    private let message: UnsafeMutablePointer<ProtobufCMessage>
    private let schema: Schema

    init(_ message: UnsafeMutablePointer<ProtobufCMessage>, as schema: Schema) {
        self.message = message
        self.schema = schema
    }

    deinit { protobuf.protobuf_c_message_free_unpacked(message, nil) }

    /// A field's value. It is `null` for a float that is no number, and for a name that the schema lacks.
    public subscript(name: String) -> JSON {
        guard let index = schema.fields.firstIndex(where: { $0.name == name }) else { return .null }
        let field = schema.fields[index]
        return field.isList
            ? .array(places(of: index).map { Self.value(of: field, at: $0) })
            : Self.value(of: field, at: UnsafeRawPointer(message) + Schema.valueOffset(index))
    }

    public func flag(_ name: String) -> Bool { self[name] == true }
    public func whole(_ name: String) -> Int { Int(exactly: self[name].number ?? 0) ?? 0 }
    public func text(_ name: String) -> String { self[name].string ?? "" }
    public func wholes(_ name: String) -> [Int] {
        self[name].array?.compactMap { $0.number.flatMap { Int(exactly: $0) } } ?? []
    }

    public func bytes(_ name: String) -> [UInt8] {
        schema.fields.firstIndex { $0.name == name }.map { Array(places(of: $0).flatMap(Self.bytes)) } ?? []
    }

    /// The messages in a field. One that cannot be read is left out.
    public func records(_ name: String) -> [Record] {
        guard let index = schema.fields.firstIndex(where: { $0.name == name }), let inner = schema.fields[index].inner
        else { return [] }
        return places(of: index).compactMap { inner.unpack(Self.bytes(at: $0)) }
    }

    private func places(of index: Int) -> [UnsafeRawPointer] {
        let memory = UnsafeRawPointer(message)
        guard schema.fields[index].isList else { return [memory + Schema.valueOffset(index)] }
        guard let list = memory.load(fromByteOffset: Schema.valueOffset(index), as: UnsafeRawPointer?.self) else {
            return []
        }
        return (0..<memory.load(fromByteOffset: Schema.countOffset(index), as: Int.self)).map {
            list + $0 * schema.fields[index].size
        }
    }

    private static func bytes(at place: UnsafeRawPointer) -> UnsafeBufferPointer<UInt8> {
        let data = place.load(as: ProtobufCBinaryData.self)
        return UnsafeBufferPointer(start: data.data, count: data.data == nil ? 0 : data.len)
    }

    private static func value(of field: Schema.Field, at place: UnsafeRawPointer) -> JSON {
        switch field.type {
        case PROTOBUF_C_TYPE_BOOL: return .bool(place.load(as: Int32.self) != 0)
        case PROTOBUF_C_TYPE_BYTES: return .string(String(decoding: bytes(at: place), as: UTF8.self))
        case PROTOBUF_C_TYPE_UINT64: return .number(Double(place.load(as: UInt64.self)))
        case PROTOBUF_C_TYPE_INT32, PROTOBUF_C_TYPE_SINT32: return .number(Double(place.load(as: Int32.self)))
        case PROTOBUF_C_TYPE_FLOAT:
            // The way through the shortest text keeps 21.3 from becoming 21.299999237, and a whole number stays exact.
            let float = place.load(as: Float.self)
            guard float.isFinite else { return .null }
            return .number(float == float.rounded() ? Double(float) : Double(float.description) ?? Double(float))
        default: return .number(Double(place.load(as: UInt32.self)))
        }
    }
}
