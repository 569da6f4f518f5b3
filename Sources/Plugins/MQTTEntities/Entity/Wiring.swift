import HubCore
import Templates

/// The words in which a ``Platform`` says what an entity reads and sends.
final class Wiring {
    /// Takes the text of a message through the entity's template, if it has one.
    struct Reader {
        let template: CachedTemplate?
        var variables: [String: Value] = [:]
        /// Whether a failing template throws. If not, a discovered one gives the payload itself, as in Home Assistant.
        var isStrict = false

        /// `member` is the JSON of the template's member, where that is at hand.
        func text(of message: Message, for wired: MQTTEntity, member: ArraySlice<UInt8>? = nil) throws -> String {
            guard let template else { return wired.readsAsDiscovered ? message.text : message.text.trimmed }
            if template.member?.isOnlyPrinted == true, let text = member.flatMap(PayloadMember.printed) { return text }
            do {
                return try wired.parts.render(
                    template, Value.variables(of: message, as: "value").merging(variables) { $1 }, for: wired)
            } catch  where wired.readsAsDiscovered && !isStrict {
                wired.parts.wholePayloadsTaken += 1
                return message.text
            }
        }
    }

    let wired: MQTTEntity
    let settings: Settings
    /// The device class that the owner has set, which overrides the one that the device announces.
    var ownDeviceClass: String?
    /// The unit and the decimals in which the owner wants a discovered entity shown.
    var ownUnit: String?
    var ownPrecision: Int?
    /// The owner's word on whether the state is a secret, which counts over what its name suggests.
    var isSecret: Bool?

    init(_ settings: Settings, parts: SharedParts) {
        self.settings = settings
        wired = MQTTEntity(parts: parts, isDiscovered: !settings.isWritten)
        wired.readsAsDiscovered = !settings.isWritten || settings.flag("read_as_discovered")
    }

    /// Whether a command counts at once, even where the device reports.
    var isOptimistic: Bool { settings.flag("optimistic") }
    var deviceClass: String? {
        ownDeviceClass
            ?? settings.optional("device_class", .anyText).flatMap {
                $0.isEmpty ? nil : $0.lowercased().abridged(to: 64).printable
            }
    }

    func wire(_ platform: any Platform.Type) {
        let kind = deviceClass
        let category = settings.optional("entity_category", .word("config", "diagnostic"))
        let isHidden = !settings.flag("visible_by_default", true)
        describe {
            $0.deviceClass = kind
            $0.category = category
            $0.isHidden = isHidden
            $0.traits = []
            $0.unit = nil
            $0.precision = nil
            $0.range = nil
        }
        wireSecrecy(of: platform.domain)
        wirePresence()
        wireAttributes()
        platform.wire(self, settings)
        let isConfirmed = settings.value("qos", .integer(0...2), default: 0) > 0
        if !wired.outlets.isEmpty { wired.sending = (settings.flag("retain"), isConfirmed) }
    }

    private func wireSecrecy(of platform: String) {
        let isPassword = platform == "text" && settings.text("mode", "text") == "password"
        wired.isSaidToBeHarmless = isSecret == false
        let isSecret = isSecret ?? (isPassword || Codes.isState(of: platform, settings))
        var isSecretAttribute: ((String) -> Bool)?
        if isSecret {
            isSecretAttribute = { !Codes.harmlessAttributes.contains($0) }
        } else if settings.has("json_attributes_topic") || platform == "event" {
            isSecretAttribute = wired.isSaidToBeHarmless ? Codes.isSureName : Codes.isName
        }
        describe {
            $0.isSecret = isSecret
            $0.isSecretAttribute = isSecretAttribute
        }
    }

    func describe(_ apply: @escaping (Entity) -> Void) { wired.describe.append(apply) }

    // MARK: Reading

    func cachedTemplate(_ key: String?, in source: Settings? = nil) -> CachedTemplate? {
        key.flatMap { (source ?? settings).optional($0, wired.parts.template(isDiscovered: wired.isDiscovered)) } ?? nil
    }

    func reader(_ key: String?, in source: Settings? = nil, isStrict: Bool = false) -> Reader {
        Reader(template: cachedTemplate(key, in: source), isStrict: isStrict)
    }

    /// Calls `handle` with each message on the topic under `key`. Returns whether the entity has that topic.
    @discardableResult
    func listen(to key: String, in source: Settings? = nil, _ handle: @escaping MQTTEntity.Handler) -> Bool {
        addInlets(on: key, in: source, .message(handle))
    }

    /// Calls `handle` with each text, an empty one too. `onlySets` promises that it does nothing but set values from
    /// the text.
    @discardableResult
    func readEach(
        _ key: String, in source: Settings? = nil, with reader: Reader, onlySets: Bool,
        _ handle: @escaping (MQTTEntity, String) throws -> Void
    ) -> Bool {
        addInlets(on: key, in: source, .text(reader, onlySets: onlySets, handle))
    }

    /// Calls `handle` with each text that is not empty.
    @discardableResult
    func read(
        _ key: String, with reader: Reader, onlySets: Bool = false,
        _ handle: @escaping (MQTTEntity, String) throws -> Void
    ) -> Bool {
        readEach(key, with: reader, onlySets: onlySets) { wired, text in if !text.isEmpty { try handle(wired, text) } }
    }

    /// Shows what comes on a topic as an attribute or, without one, as the state.
    @discardableResult
    func show(_ key: String, with reader: Reader, as attribute: String? = nil, _ reading: Reading) -> Bool {
        read(key, with: reader, onlySets: true) { wired, text in
            try wired.set(attribute, to: reading.read(text, !wired.readsAsDiscovered))
        }
    }

    private func addInlets(on key: String, in source: Settings?, _ handling: MQTTEntity.Handling) -> Bool {
        let filters = (source ?? settings).list(key, .filter).map(wired.wholeTopic)
        wired.inlets += filters.map {
            MQTTEntity.Inlet(
                filter: wired.parts.plans[$0]?.filter ?? $0, isMain: key == "state_topic", handling: handling)
        }
        return !filters.isEmpty
    }

    private func wireAttributes() {
        let reader = reader("json_attributes_template", isStrict: true)
        listen(to: "json_attributes_topic") { wired, message in
            if !wired.readsAsDiscovered { wired.furtherAttributes = [:] }
            let bytes = reader.template == nil ? message.payload : Array(try reader.text(of: message, for: wired).utf8)
            guard !bytes.isEmpty else { return }
            if wired.isDiscovered {
                guard bytes.count <= DiscoveryLimit.attributeBytes else {
                    throw Failure("attributes may have \(DiscoveryLimit.attributeBytes) bytes")
                }
                wired.parts.spend(bytes.count / 16)
            }
            guard let members = try (reader.template == nil ? message.json() : JSON(parsing: bytes)).object else {
                throw Failure("it is no JSON object")
            }
            if wired.isDiscovered { try wired.parts.admit(attributes: members, of: wired) }
            wired.furtherAttributes = members
            wired.onAttributes?(wired)
        }
    }

    // MARK: Sending

    func outlet(_ key: String, template: String? = nil, isRequired: Bool = false) -> Outlet? {
        if isRequired { settings.require(key) }
        let template = cachedTemplate(template)
        guard let topic = settings.optional(key, .topic) else { return nil }
        wired.outlets.append(Outlet(key: key, topic: wired.wholeTopic(topic), template: template))
        return wired.outlets.last
    }

    func on(_ action: String, _ obey: @escaping (MQTTEntity, Command) throws -> Void) { wired.actions[action] = obey }

    /// Allows actions that need no handler because the domain turns them into others, such as `toggle`.
    func allow(_ actions: String...) { for action in actions { on(action) { _, _ in } } }

    /// An action that sends one fixed payload, if the entity has it, and may then assume a state.
    func on(_ action: String, send payload: String?, to outlet: Outlet?, assuming state: String? = nil) {
        guard let payload, let outlet else { return }
        on(action) { wired, _ in
            try wired.send(outlet, .string(payload))
            wired.state = state ?? wired.state
        }
    }

    /// Reads the four keys that start with `stem`: a command topic and a state topic, each with a template.
    func dial(
        _ attribute: String?, stem: String, template: String = "state_template", fallback: String? = nil,
        _ reading: Reading
    ) -> Dial {
        let reader = Reader(template: cachedTemplate(stem + template) ?? cachedTemplate(fallback))
        let isReported = show("\(stem)state_topic", with: reader, as: attribute, reading)
        let outlet = outlet("\(stem)command_topic", template: "\(stem)command_template", isRequired: stem.isEmpty)
        return Dial(
            attribute: attribute, outlet: outlet, isReported: isReported, isAssumed: isOptimistic || !isReported)
    }

    /// An action that sets a dial to one member of its data.
    func on(_ action: String, turn dial: Dial, to member: String) {
        if dial.outlet != nil { on(action) { try dial.turn(to: $1[member], on: $0) } }
    }

    /// Wires `turn_on`, `turn_off` and `toggle`, with the state that goes with them.
    func wireSwitching(template: String, hasStateWords: Bool = false) {
        let on = settings.text("payload_on", "ON")
        let off = settings.text("payload_off", "OFF")
        let reported = hasStateWords ? (settings.text("state_on", on), settings.text("state_off", off)) : (on, off)
        let power = dial(nil, stem: "", template: template, .onOff(reported.0, reported.1))
        self.on("turn_on", send: on, to: power.outlet, assuming: power.isAssumed ? "on" : nil)
        self.on("turn_off", send: off, to: power.outlet, assuming: power.isAssumed ? "off" : nil)
        allow("toggle")
        wired.remembersState = !power.isReported
    }

    /// Returns a test of whether a text starts with the regular expression under `key`. Without one, any text passes.
    func pattern(_ key: String) -> (MQTTEntity, String) throws -> Bool {
        guard let pattern = settings.optional(key, .anyText),
            let test = try? wired.parts.template(isDiscovered: false).parse("{{ value | regex_match(pattern) }}")
        else { return { _, _ in true } }
        return { try $0.parts.render(test, ["value": .string($1), "pattern": .string(pattern)], for: $0) == "True" }
    }
}
