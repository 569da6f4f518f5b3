import CJSON

// cJSON, because JSONDecoder can only find the type of a value by trying each, and JSONEncoder is as slow.
extension JSON {
    /// Throws for anything but one whole JSON value within the nesting limit.
    public init(parsing bytes: [UInt8]) throws(Failure) {
        let root = (bytes + [0]).withUnsafeBufferPointer { terminated in
            terminated.withMemoryRebound(to: CChar.self) { cJSON_ParseWithLengthOpts($0.baseAddress, $0.count, nil, 1) }
        }
        guard let root else { throw Failure("it is not valid JSON") }
        defer { cJSON_Delete(root) }
        try self.init(root, depth: 0)
    }

    var printed: String {
        let root = node
        let text = cJSON_PrintUnformatted(root)
        defer {
            cJSON_Delete(root)
            cJSON_free(text)
        }
        return text.map { String(cString: $0) } ?? "null"
    }

    private var node: UnsafeMutablePointer<cJSON>? {
        switch self {
        case .null: return cJSON_CreateNull()
        case .bool(let flag): return cJSON_CreateBool(flag ? 1 : 0)
        case .number(let number):
            return cJSON_CreateRaw(Int(exactly: number).map(String.init) ?? (number.isFinite ? "\(number)" : "null"))
        case .string(let text): return cJSON_CreateString(text)
        case .array(let items):
            let array = cJSON_CreateArray()
            for item in items { cJSON_AddItemToArray(array, item.node) }
            return array
        case .object(let members):
            let object = cJSON_CreateObject()
            for key in members.keys.sorted() { cJSON_AddItemToObject(object, key, members[key]?.node) }
            return object
        }
    }

    private init(_ node: UnsafeMutablePointer<cJSON>, depth: Int) throws(Failure) {
        guard depth <= Limit.nesting else { throw Failure("it is nested more than \(Limit.nesting) deep") }
        let children = sequence(state: node.pointee.child) { next in
            defer { next = next?.pointee.next }
            return next
        }
        switch node.pointee.type & 0xFF {
        case cJSON_True: self = .bool(true)
        case cJSON_False: self = .bool(false)
        case cJSON_Number: self = .number(node.pointee.valuedouble)
        case cJSON_String: self = .string(String(cString: node.pointee.valuestring))
        case cJSON_Array:
            var items: [JSON] = []
            for child in children { items.append(try JSON(child, depth: depth + 1)) }
            self = .array(items)
        case cJSON_Object:
            var members = [String: JSON](minimumCapacity: Int(cJSON_GetArraySize(node)))
            for child in children { members[String(cString: child.pointee.string)] = try JSON(child, depth: depth + 1) }
            self = .object(members)
        default: self = .null
        }
    }
}
