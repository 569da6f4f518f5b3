import HubCore

/// Where a characteristic is: the protocol's `aid` and `iid`.
struct Address: Hashable {
    let accessory: Int
    let characteristic: Int

    init(_ accessory: Int, _ characteristic: Int) {
        self.accessory = accessory
        self.characteristic = characteristic
    }

    init?(aid: JSON, iid: JSON) {
        guard let aid = aid.number.flatMap(Int.init(exactly:)), let iid = iid.number.flatMap(Int.init(exactly:)) else {
            return nil
        }
        self.init(aid, iid)
    }

    func json(_ members: [String: JSON]) -> JSON {
        .object(members.merging(["aid": .number(Double(accessory)), "iid": .number(Double(characteristic))]) { $1 })
    }
}

/// `/characteristics` and `/prepare`: a verified controller's reads, writes and events.
struct Values {
    /// This many items are enough for every characteristic of a full bridge.
    private static let mostInOneRequest = 1200

    let bridge: Bridge
    let hub: Context

    func read(_ query: [String: String], on connection: Connection) -> Response {
        let pairs = (query["id"] ?? "").split(separator: ",").map {
            $0.split(separator: ".").map { JSON.string(String($0)) }
        }
        let addresses = pairs.compactMap { $0.count == 2 ? Address(aid: $0[0], iid: $0[1]) : nil }
        guard addresses.count == pairs.count, (1...Self.mostInOneRequest).contains(addresses.count) else {
            return Response(.invalid, code: 400)
        }
        let wanted = [
            "meta": ["format", "unit", "minValue", "maxValue", "minStep"], "perms": ["perms"], "type": ["type"],
        ]
        .filter { query[$0.key] == "1" }.flatMap(\.value)
        let results = addresses.map { address -> [String: JSON] in
            do throws(Outcome) {
                var members = find(address)?.characteristic.description.filter { wanted.contains($0.key) } ?? [:]
                members["value"] = try value(at: address)
                if query["ev"] == "1" { members["ev"] = .bool(connection.subscriptions[address] != nil) }
                return members
            } catch { return ["status": error.json] }
        }
        let hasFailure = results.contains { $0["status"] != nil }
        let items = zip(addresses, results).map {
            $0.json(hasFailure ? $1.merging(["status": 0]) { own, _ in own } : $1)
        }
        return Response(["characteristics": .array(items)], code: hasFailure ? 207 : 200)
    }

    /// A controller may announce a write, so that one that comes late can be refused.
    func prepare(_ body: JSON, on connection: Connection) -> Response {
        guard let milliseconds = body["ttl"].number, (0...3_600_000).contains(milliseconds), body["pid"] != .null else {
            return Response(.invalid, code: 400)
        }
        connection.prepared = (body["pid"], hub.now.uptime + .milliseconds(milliseconds))
        return Response(.success, code: 200)
    }

    func write(_ body: JSON, on connection: Connection) -> Response {
        let items = body["characteristics"].array ?? []
        let addresses = items.compactMap { Address(aid: $0["aid"], iid: $0["iid"]) }
        guard addresses.count == items.count, (1...Self.mostInOneRequest).contains(items.count) else {
            return Response(.invalid, code: 400)
        }
        let prepared = body["pid"] == .null ? nil : exchange(&connection.prepared, with: nil)
        let isInTime =
            body["pid"] == .null || prepared.map { $0.id == body["pid"] && hub.now.uptime <= $0.until } == true
        var writes: [Int: Service.Values] = [:]
        var outcomes = zip(addresses, items).map {
            isInTime ? take($1, at: $0, on: connection, into: &writes) : .invalid
        }
        for (id, values) in writes.sorted(by: \.key)
        where bridge.accessories[id]?.write(values, for: connection.controller ?? "") != true {
            for index in items.indices
            where addresses[index].accessory == id && items[index]["value"] != .null && outcomes[index] == .success {
                outcomes[index] = .failed
            }
        }
        guard outcomes.contains(where: { $0 != .success }) else { return .done }
        return Response(
            ["characteristics": .array(zip(addresses, outcomes).map { $0.json(["status": $1.json]) })], code: 207)
    }

    /// Sends each value of these accessories that differs from what the controller last learnt or wrote.
    func tell(_ connection: Connection, of accessories: [Accessory]) {
        var news: [JSON] = []
        for accessory in accessories {
            // Targets stand after states, and go first: otherwise the Home app flashes the wrong direction.
            for characteristic in accessory.service.characteristics.reversed() {
                let address = Address(accessory.id, characteristic.id)
                guard let known = connection.subscriptions[address],
                    let value = accessory.value(of: characteristic) ?? characteristic.whileUnknown, value != known
                else { continue }
                connection.subscriptions[address] = value
                news.append(address.json(["value": .number(value)]))
            }
        }
        if !news.isEmpty { connection.send(Response(event: ["characteristics": .array(news)])) }
    }

    private func find(_ address: Address) -> (accessory: Accessory, characteristic: Characteristic)? {
        guard let accessory = bridge.accessories[address.accessory] else { return nil }
        return accessory.service.characteristics.first { $0.id == address.characteristic }.map { (accessory, $0) }
    }

    private func value(at address: Address) throws(Outcome) -> JSON {
        if let (accessory, characteristic) = find(address) {
            guard let value = accessory.value(of: characteristic) else { throw .failed }
            return .number(value)
        }
        guard let information = bridge.information(of: address.accessory) else { throw .notFound }
        if address == Address(Bridge.id, Bridge.version.id) { return .string(Bridge.version.text) }
        if let text = information[address.characteristic] { return .string(text) }
        throw address.characteristic == Accessory.identifyID ? .writeOnly : .notFound
    }

    /// Checks one item of a write, and carries out a change of subscription.
    private func take(
        _ item: JSON, at address: Address, on connection: Connection, into writes: inout [Int: Service.Values]
    )
        -> Outcome
    {
        guard let (accessory, characteristic) = find(address) else {
            do { _ = try value(at: address) } catch {
                // Identify asks a thing to blink or beep, and must never move a door.
                return error == .writeOnly ? (item["ev"] == .null ? .success : .hasNoEvents) : error
            }
            return item["ev"] == .null ? .readOnly : .hasNoEvents
        }
        func number(_ key: String) -> Double? { item[key].bool.map { $0 ? 1 : 0 } ?? item[key].number }
        if let wantsEvents = number("ev") {
            connection.subscriptions[address] = wantsEvents == 0 ? .none : .some(accessory.value(of: characteristic))
            if item["value"] == .null { return .success }
        }
        guard characteristic.kind.isWritable else { return .readOnly }
        guard let value = number("value"), characteristic.takes(value) else { return .invalid }
        writes[accessory.id, default: [:]][characteristic.kind] = value
        // The controller now believes this, so it gets an event if the command comes to nothing.
        if connection.subscriptions[address] != nil { connection.subscriptions[address] = value }
        return .success
    }
}
