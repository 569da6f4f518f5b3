import HubCore

/// A kind of trigger, condition or step. The reader suggests these kinds, and the page builds its forms from them.
struct Form {
    /// A key that the form shows. A dot in its name leads into a section.
    struct Entry {
        let name: String
        let label: String
        /// Which of the page's controls takes it.
        let type: String
        var isRequired = false
        /// The words of a choice, or the domains of an entity.
        var options: [String] = []

        init(_ name: String, _ label: String, _ type: String, required: Bool = false, options: [String] = []) {
            self.name = name
            self.label = label
            self.type = type
            isRequired = required
            self.options = options
        }
    }

    let kind: String
    /// What the page calls it, or nil if it can only be written in YAML.
    var title: String?
    var entries: [Entry] = []

    private static let what = Entry("entity_id", "What", "entities", required: true)
    private static let lasting = Entry("for", "For at least", "duration")
    private static let limits = [
        Entry(
            "entity_id", "What", "entities", required: true, options: ["sensor", "number", "input_number", "counter"]),
        Entry("above", "Above", "number"), Entry("below", "Below", "number"),
    ]
    private static let whereabouts = [
        Entry("entity_id", "Who", "entities", required: true, options: ["person", "device_tracker"]),
        Entry("zone", "Where", "entity", required: true, options: ["zone"]),
    ]
    private static let weekdays = Entry("weekday", "On these days", "weekdays")
    private static let template = Entry("value_template", "Template", "template", required: true)
    private static let sunEvents = ["sunset", "sunrise"]

    static let triggers = [
        Form(kind: "state", title: "Something changes", entries: [what, Entry("to", "Becomes", "state"), lasting]),
        Form(kind: "time", title: "At a time", entries: [Entry("at", "At", "time", required: true), weekdays]),
        Form(
            kind: "sun", title: "At sunset or sunrise",
            entries: [
                Entry("event", "At", "choice", required: true, options: sunEvents),
                Entry("offset", "Minutes later", "offset"),
            ]),
        Form(
            kind: "calendar", title: "A calendar's event starts or ends",
            entries: [
                Entry("entity_id", "Calendar", "entity", required: true, options: ["calendar"]),
                Entry("event", "At its", "choice", required: true, options: ["start", "end"]),
                Entry("offset", "Minutes later", "offset"),
            ]),
        Form(kind: "numeric_state", title: "A reading passes a limit", entries: limits + [lasting]),
        Form(
            kind: "zone", title: "Someone comes or goes",
            entries: whereabouts + [Entry("event", "Does", "choice", required: true, options: ["enter", "leave"])]),
        Form(
            kind: "device", title: "A remote is pressed",
            entries: [Entry("device_id", "Button", "press", required: true)]),
        Form(
            kind: "event.received", title: "A button reports",
            entries: [
                Entry("target.entity_id", "Button", "entity", required: true, options: ["event"]),
                Entry("options.event_type", "Reports", "event_type", required: true),
            ]),
        Form(
            kind: "time_pattern", title: "Every few minutes",
            entries: [Entry("minutes", "Every", "choice", required: true, options: ["/5", "/10", "/15", "/30", "0"])]),
        Form(
            kind: "homeassistant", title: "The hub starts or stops",
            entries: [Entry("event", "At", "choice", required: true, options: ["start", "shutdown"])]),
        Form(
            kind: "mqtt", title: "An MQTT message comes",
            entries: [Entry("topic", "Topic", "text", required: true), Entry("payload", "Payload", "text")]),
        Form(kind: "template", title: "A template becomes true", entries: [template, lasting]),
        Form(kind: "signal"), Form(kind: "tag"), Form(kind: "event"), Form(kind: "webhook"),
    ]

    static let conditions = [
        Form(
            kind: "time", title: "At certain hours or days",
            entries: [Entry("after", "From", "time"), Entry("before", "Until", "time"), weekdays]),
        Form(
            kind: "state", title: "Something is so",
            entries: [what, Entry("state", "Is", "state", required: true), lasting]),
        Form(
            kind: "sun", title: "By day or in the dark",
            entries: [
                Entry("after", "After", "choice", options: sunEvents),
                Entry("before", "Before", "choice", options: sunEvents),
            ]),
        Form(kind: "numeric_state", title: "A reading is within limits", entries: limits),
        Form(kind: "zone", title: "Someone is somewhere", entries: whereabouts),
        Form(kind: "template", title: "A template is true", entries: [template]),
        Form(kind: "and"), Form(kind: "or"), Form(kind: "not"), Form(kind: "trigger"),
    ]

    /// The steps besides actions, whose forms come from their fields.
    static let steps = [
        Form(kind: "delay", title: "Wait a while", entries: [Entry("delay", "For", "duration", required: true)])
    ]

    static func plainKinds(of forms: [Form]) -> [String] { forms.map(\.kind).filter { !$0.includes(".") } }

    var json: JSON? {
        let fields = entries.map { entry -> JSON in
            [
                "name": .string(entry.name), "label": .string(entry.label), "type": .string(entry.type),
                "required": .bool(entry.isRequired), "options": .array(entry.options.map(JSON.string)),
            ]
        }
        return title.map { ["kind": .string(kind), "title": .string($0), "fields": .array(fields)] }
    }
}
