import FoundationEssentials
import Glibc
import HubCore

let usage = """
    Usage: hubd-simulate HOUSEHOLDS DAYS [FOLDER]   Judges the households with the seeds from 1, on all cores. With a
                                                    folder, a run that was cut short goes on where it was.
           hubd-simulate one SEED DAYS              Prints one household's tally as JSON.
           hubd-simulate story SEED DAYS FOLDER     Writes down all that happens in one household.
    """

func tell(of house: Household, in folder: String) throws {
    house.network.note(["hub": "end"])
    try FileManager.default.createDirectory(atPath: folder, withIntermediateDirectories: true)
    let files = [
        "hubd.yaml": [house.fittings.configuration], "timeline.jsonl": house.network.timeline ?? [],
        "story.txt": house.network.story,
    ]
    for (name, lines) in files {
        try lines.joined(separator: "\n").write(toFile: "\(folder)/\(name)", atomically: true, encoding: .utf8)
    }
    print("\(folder)/story.txt has the hub's log beside what happened.")
    if house.fittings.canBeReplayed { print("hubd replay \(folder)/timeline.jsonl --config \(folder)/hubd.yaml") }
}

let words = Array(CommandLine.arguments.dropFirst())
let verb = words.first.flatMap { Int($0) == nil ? $0 : nil }
let rest = words.dropFirst(verb == nil ? 0 : 1)
let numbers = rest.prefix(2).compactMap { Int($0) }.filter { $0 > 0 }

switch (verb, numbers.count, rest.dropFirst(2).first) {
case (nil, 2, let folder):
    let verdict = Verdict(try Runs(days: numbers[1], folder: folder).tallies(ofSeeds: 1...numbers[0]))
    for line in verdict.lines + verdict.failures.map({ "Failed: \($0)" }) { print(line) }
    exit(verdict.failures.isEmpty ? 0 : 1)
case ("one", 2, nil):
    let house = try Household(seed: numbers[0], keepsTimeline: false)
    house.live(days: numbers[1])
    print(JSON.encode(house.judge.tally))
case ("story", 2, let folder?):
    let house = try Household(seed: numbers[0], keepsTimeline: true)
    house.live(days: numbers[1])
    try tell(of: house, in: folder)
default:
    Console.warn(usage)
    exit(2)
}
