import CProtobuf
import Glibc
import HubCore

// It never changes. As a constant it would need a mark in some releases of Swift that others warn of.
nonisolated(unsafe) var protobuf = hubd_protobuf_load()

/// The fields of one kind of message, described to protobuf-c as its code generator would describe them.
///
///     let state = Schema(21, .key(1), .flag(2, "state"))
///     let bytes = state.pack(["key": 7, "state": true])
///     state.unpack(bytes)?["state"]  // true
///
/// Making the descriptor here spares the build a generator, and the program ten thousand lines of its output.
public final class Schema: @unchecked Sendable {
    struct Field: Sendable {
        let number: UInt32
        let name: String
        let type: ProtobufCType
        private(set) var isList = false
        private(set) var inner: Schema?

        static func flag(_ number: UInt32, _ name: String) -> Field { Field(number, name, PROTOBUF_C_TYPE_BOOL) }
        /// An `int32`, an enum, or a `uint32` that stays small.
        static func whole(_ number: UInt32, _ name: String) -> Field {
            Field(number, name, PROTOBUF_C_TYPE_INT32)
        }
        static func unsigned(_ number: UInt32, _ name: String) -> Field {
            Field(number, name, PROTOBUF_C_TYPE_UINT32)
        }
        static func zigzag(_ number: UInt32, _ name: String) -> Field {
            Field(number, name, PROTOBUF_C_TYPE_SINT32)
        }
        static func long(_ number: UInt32, _ name: String) -> Field {
            Field(number, name, PROTOBUF_C_TYPE_UINT64)
        }
        static func fixed(_ number: UInt32, _ name: String) -> Field {
            Field(number, name, PROTOBUF_C_TYPE_FIXED32)
        }
        static func float(_ number: UInt32, _ name: String) -> Field {
            Field(number, name, PROTOBUF_C_TYPE_FLOAT)
        }
        /// A `string` or `bytes`.
        static func text(_ number: UInt32, _ name: String) -> Field {
            Field(number, name, PROTOBUF_C_TYPE_BYTES)
        }
        static func key(_ number: UInt32) -> Field { .fixed(number, "key") }
        static func device(_ number: UInt32) -> Field { .unsigned(number, "device") }

        static func message(_ number: UInt32, _ name: String, _ schema: Schema) -> Field {
            var field = text(number, name)
            field.inner = schema
            return field
        }

        /// The flag that says that the field `name` is meant, although it may be zero. `pack` sets it by itself.
        static func has(_ number: UInt32, _ name: String) -> Field { .flag(number, "has_\(name)") }

        var list: Field {
            var field = self
            field.isList = true
            return field
        }

        private init(_ number: UInt32, _ name: String, _ type: ProtobufCType) {
            (self.number, self.name, self.type) = (number, name, type)
        }

        /// The bytes that one value takes in memory.
        var size: Int {
            type == PROTOBUF_C_TYPE_BYTES
                ? MemoryLayout<ProtobufCBinaryData>.size : type == PROTOBUF_C_TYPE_UINT64 ? 8 : 4
        }
    }

    /// Whether protobuf-c is installed.
    public static var isAvailable: Bool { protobuf.is_loaded }

    /// The number by which a frame names this kind of message.
    public let id: Int
    let fields: [Field]
    private let descriptor = UnsafeMutablePointer<ProtobufCMessageDescriptor>.allocate(capacity: 1)

    convenience init(_ id: Int, _ fields: Field...) { self.init(id, fields: fields) }

    /// A schema is made once, and its descriptor is never freed.
    init(_ id: Int, fields unsorted: [Field]) {
        self.id = id
        fields = unsorted.sorted(by: \.number)
        let members = UnsafeMutablePointer<ProtobufCFieldDescriptor>.allocate(capacity: fields.count + 1)
        let ranges = UnsafeMutablePointer<ProtobufCIntRange>.allocate(capacity: fields.count + 1)
        for (index, field) in fields.enumerated() {
            var member = ProtobufCFieldDescriptor()
            member.id = field.number
            member.label = field.isList ? PROTOBUF_C_LABEL_REPEATED : PROTOBUF_C_LABEL_NONE
            member.type = field.type
            member.quantifier_offset = field.isList ? UInt32(Self.countOffset(index)) : 0
            member.offset = UInt32(Self.valueOffset(index))
            members[index] = member
            ranges[index] = ProtobufCIntRange(start_value: Int32(field.number), orig_index: UInt32(index))
        }
        ranges[fields.count] = ProtobufCIntRange(start_value: 0, orig_index: UInt32(fields.count))
        descriptor.initialize(to: ProtobufCMessageDescriptor())
        descriptor.pointee.magic = UInt32(PROTOBUF_C__MESSAGE_DESCRIPTOR_MAGIC)
        descriptor.pointee.sizeof_message = Self.countOffset(fields.count)
        descriptor.pointee.n_fields = UInt32(fields.count)
        descriptor.pointee.fields = UnsafePointer(members)
        descriptor.pointee.n_field_ranges = UInt32(fields.count)
        descriptor.pointee.field_ranges = UnsafePointer(ranges)
    }

    // After the message's header, each field has room for the count of a list, and then for a value or the list's address.
    static func countOffset(_ index: Int) -> Int { MemoryLayout<ProtobufCMessage>.size + index * 24 }
    static func valueOffset(_ index: Int) -> Int { countOffset(index) + 8 }

    /// Returns nil if the bytes are no such message.
    public func unpack(_ bytes: [UInt8]) -> Record? { bytes.withUnsafeBufferPointer(unpack) }

    func unpack(_ bytes: UnsafeBufferPointer<UInt8>) -> Record? {
        protobuf.protobuf_c_message_unpack(descriptor, nil, bytes.count, bytes.baseAddress).map { Record($0, as: self) }
    }

    /// Packs the values by their fields' names. Bytes that are no text are given as a list of numbers.
    func pack(_ values: [String: JSON] = [:]) -> [UInt8] {
        var blocks: [UnsafeMutableRawPointer] = []
        defer { for block in blocks { block.deallocate() } }
        func allocate(_ count: Int) -> UnsafeMutableRawPointer {
            let block = UnsafeMutableRawPointer.allocate(byteCount: max(count, 1), alignment: 8)
            block.initializeMemory(as: UInt8.self, repeating: 0, count: count)
            blocks.append(block)
            return block
        }
        func store(_ value: JSON, of field: Field, at place: UnsafeMutableRawPointer) {
            let number = value.number ?? (value == true ? 1 : 0)
            switch field.type {
            case PROTOBUF_C_TYPE_FLOAT: place.storeBytes(of: Float(number), as: Float.self)
            case PROTOBUF_C_TYPE_UINT64: place.storeBytes(of: UInt64(exactly: number) ?? 0, as: UInt64.self)
            case PROTOBUF_C_TYPE_BYTES:
                let bytes =
                    field.inner?.pack(value.object ?? [:])
                    ?? value.array?.compactMap { $0.number.flatMap { UInt8(exactly: $0) } }
                    ?? Array((value.scalarText ?? "").utf8)
                let data = allocate(bytes.count)
                data.copyMemory(from: bytes, byteCount: bytes.count)
                place.storeBytes(
                    of: ProtobufCBinaryData(len: bytes.count, data: data.assumingMemoryBound(to: UInt8.self)),
                    as: ProtobufCBinaryData.self)
            default:
                place.storeBytes(of: UInt32(truncatingIfNeeded: Int(exactly: number.rounded()) ?? 0), as: UInt32.self)
            }
        }
        let memory = allocate(descriptor.pointee.sizeof_message)
        for (index, field) in fields.enumerated() {
            let isMeant = field.name.hasPrefix("has_") && values[String(field.name.dropFirst(4))] != nil
            guard let value = isMeant ? true : values[field.name] else { continue }
            guard field.isList else {
                store(value, of: field, at: memory + Self.valueOffset(index))
                continue
            }
            let items = value.array ?? []
            let list = allocate(items.count * field.size)
            for (place, item) in items.enumerated() { store(item, of: field, at: list + place * field.size) }
            memory.storeBytes(of: items.count, toByteOffset: Self.countOffset(index), as: Int.self)
            memory.storeBytes(of: list, toByteOffset: Self.valueOffset(index), as: UnsafeMutableRawPointer.self)
        }
        let message = memory.assumingMemoryBound(to: ProtobufCMessage.self)
        message.pointee.descriptor = UnsafePointer(descriptor)
        return [UInt8](unsafeUninitializedCapacity: protobuf.protobuf_c_message_get_packed_size(message)) {
            buffer, count in
            count = buffer.isEmpty ? 0 : protobuf.protobuf_c_message_pack(message, buffer.baseAddress)
        }
    }
}
