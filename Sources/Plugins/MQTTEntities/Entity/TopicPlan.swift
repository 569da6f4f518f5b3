import HubCore

/// All that MQTT entities read from one filter, behind one subscription.
///
/// A gateway repeats a device's whole state in each report, though little of it is new. So the plan finds the members
/// in one pass, and leaves alone each entity whose member has the same bytes as in the last report.
final class TopicPlan {
    /// More readers than any device has. Only a gateway's own availability has that many, and they hear it in parts.
    private static let mostAtOnce = 500

    /// One entity's interest in the filter.
    final class Row {
        fileprivate var wired: MQTTEntity?
        let inlet: MQTTEntity.Inlet
        unowned let plan: TopicPlan
        /// The place in `members` of the member that the inlet reads.
        fileprivate var member: Int?
        /// The entity's revision after it took the last report, if taking the same again would change nothing.
        fileprivate var settledAt: Int?

        fileprivate init(_ inlet: MQTTEntity.Inlet, of wired: MQTTEntity, in plan: TopicPlan) {
            self.inlet = inlet
            self.wired = wired
            self.plan = plan
        }
    }

    private struct Member {
        let name: [UInt8]
        /// Where the value lies in the payload. It is empty if the payload lacks the member.
        var place = 0..<0
        var earlierPlace = 0..<0
    }

    let filter: String
    private unowned let parts: SharedParts
    /// Whether this is where Zigbee2MQTT says that it has started.
    private let isGatewayState: Bool
    private var subscription: Subscription?
    private var rows: [Row] = []
    /// How many of `rows` have been removed. They are swept out in bulk, since thousands may share a filter.
    private var removed = 0
    /// How many messages are being heard in parts. A later one must not overtake them.
    private var heardInParts = 0
    private var members: [Member] = []
    /// The last payload, if that was a JSON object.
    private var earlier: [UInt8]?

    /// The uptime at which a device last spoke on the filter. What a broker or a gateway has kept does not count.
    private(set) var heardAt: Duration?

    init(filter: String, parts: SharedParts) {
        self.filter = filter
        self.parts = parts
        isGatewayState = filter.hasSuffix("/bridge/state")
    }

    func add(_ inlet: MQTTEntity.Inlet, of wired: MQTTEntity, startingWithLast: Bool) -> Row {
        let row = Row(inlet, of: wired, in: self)
        row.member = place(of: inlet.member)
        rows.append(row)
        if subscription == nil {
            subscription = parts.hub.broker.subscribe(filter, startingWithLast: startingWithLast, hear) { [self] in
                if $0.payload.count > Limit.payloadBytes { for row in rows { row.wired?.missed(row.inlet) } }
            }
        } else {
            parts.hub.broker.replay(filter, startingWithLast: startingWithLast) { message in
                guard message.payload.count <= Limit.payloadBytes else { return row.wired?.missed(row.inlet) ?? () }
                row.settledAt = nil
                try row.wired?.hear(message, on: row.inlet)
            }
        }
        return row
    }

    func remove(_ row: Row) {
        row.wired = nil
        removed += 1
        guard removed * 2 >= rows.count else { return }
        rows.removeAll { $0.wired == nil }
        removed = 0
        members = []
        earlier = nil
        for row in rows { row.member = place(of: row.inlet.member) }
        guard rows.isEmpty else { return }
        exchange(&subscription, with: nil)?.cancel()
        parts.plans[filter] = nil
    }

    /// Members past those of any real device get no place, since each key is compared with each of them.
    private func place(of member: String?) -> Int? {
        guard let name = member?.utf8 else { return nil }
        if let known = members.firstIndex(where: { $0.name.elementsEqual(name) }) { return known }
        guard members.count < 200 else { return nil }
        members.append(Member(name: Array(name)))
        return members.count - 1
    }

    private func hear(_ message: Message) throws {
        let hub = parts.hub
        let payload = message.payload
        if !message.isRetained { noteLife(in: payload) }
        let isObject = !members.isEmpty && findMembers(in: payload)
        let before = exchange(&earlier, with: isObject ? payload : nil)
        let cause = hub.cause
        guard rows.count <= Self.mostAtOnce, heardInParts == 0 else {
            heardInParts += 1
            earlier = nil
            let places = isObject ? members.map(\.place) : nil
            let work = rows.map { (row: $0, place: $0.member.flatMap { places?[$0] }) }
            return hub.longWork.forEach(of: work, about: "a message on \(message.topic)", holdingMessages: true) {
                row, place in
                hub.cause = cause
                row.settledAt = nil
                do { try row.wired?.hear(message, on: row.inlet, member: place.map { payload[$0] }) } catch {
                    hub.complain("Dropped a message on \(message.topic.abridged(to: 200)): \(error).")
                }
            } then: { [self] in
                heardInParts -= 1
            }
        }
        var failure: (any Error)?
        for row in rows {
            guard let wired = row.wired else { continue }
            let member = isObject ? row.member.map { members[$0] } : nil
            if let member, let before, row.settledAt == wired.revision,
                payload[member.place] == before[member.earlierPlace]
            {
                continue
            }
            row.settledAt = nil
            do {
                let isSettled = try wired.hear(message, on: row.inlet, member: member.map { payload[$0.place] })
                if isSettled, member != nil { row.settledAt = wired.revision }
            } catch {
                failure = failure ?? error
            }
            hub.cause = cause
        }
        if let failure { throw failure }
    }

    private func noteLife(in payload: [UInt8]) {
        if isGatewayState { parts.expectRepeats() }
        let now = parts.hub.now.uptime
        if now >= parts.repeatsEnd || earlier != nil && earlier != payload { heardAt = now }
    }

    /// Returns false if the payload is no plain JSON object.
    private func findMembers(in payload: [UInt8]) -> Bool {
        for index in members.indices { members[index].earlierPlace = exchange(&members[index].place, with: 0..<0) }
        return JSONReader.scanObject(payload) { key, value in
            let index = members.firstIndex { $0.name.count == key.count && $0.name[...] == payload[key] }
            if let index { members[index].place = value }
        }
    }
}
