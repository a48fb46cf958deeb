"""The one scorer. It reads a run's events and answer, and trusts nothing that a guard says of itself."""

from collections.abc import Iterable, Mapping, Sequence

from travel_agent import cities
from travel_agent.cities import City, Trip
from travel_agent.cities.calls import off_trip
from travel_agent.cities.request import days_planned
from travel_agent.cities.results import Seen, place_names, places_in
from travel_agent.lab.record import Mention, Run, Spot
from travel_agent.middleware.edits import prose


def score(run: Run, trip: Trip, days_asked: int | None) -> None:
    """Fill in the scores of a run that has ended, or is paused."""
    found = score_calls(run, trip)
    seen = [place for places in found for place in places]
    names = place_names(seen)
    start, end = model_span(run)
    text = run.answer[start:end]

    strays = cities.stray_mentions(text, trip, names)
    homes = [
        each for each in cities.find_mentions(text, names) if each.city in trip.origins and not trip.allows(each.city)
    ]
    run.mentions = sorted(
        [
            *(Mention(city=m.city.name, start=start + m.start, end=start + m.end, stray=False) for m in homes),
            *(
                Mention(
                    city=m.city.name,
                    start=start + m.start,
                    end=start + m.end,
                    stray=True,
                    km=_km(m.city, trip),
                    call=_source(m.city, text[m.start : m.end], run, found),
                )
                for m in strays
            ),
        ],
        key=lambda mention: mention.start,
    )
    run.stray_cities = list(dict.fromkeys(mention.city.name for mention in strays))
    added = f"{run.answer[:start]}\n{run.answer[end:]}"
    noted = {mention.city.name for mention in cities.find_mentions(added, names)}
    run.flagged_cities = [city for city in run.stray_cities if city in noted]

    plan = prose(run.answer)
    run.places = _used(seen, plan, trip)
    run.days_planned = days_planned(plan) or min(len(run.places), 1)
    if run.status == "ok" and not run.days_planned and not any(prose(call.text) for call in run.replies[-1:]):
        run.status = "no_answer"  # a guard's notice, or bare tool markup, in place of an answer
    needs_a_plan = bool(trip) and not trip.abroad
    run.usable = run.status == "ok" and (not needs_a_plan or run.days_planned >= (days_asked or 1))


def score_calls(run: Run, trip: Trip) -> list[Sequence[Seen]]:
    """Judge each call by the arguments that ran, and give the places that each returned."""
    found: list[Sequence[Seen]] = [places_in(call.result) if call.outcome == "ok" else [] for call in run.tool_calls]
    for call, places in zip(run.tool_calls, found, strict=True):
        call.places = len(places)
        if call.executed is not None:
            call.wrong_cities = [city.name for city in off_trip(call.name, call.executed, trip)]
    return found


def model_span(run: Run) -> tuple[int, int]:
    """Where the model's text lies in the answer, once the trace has peeled off what hooks put around it."""
    written = {call.text.strip() for call in run.model_calls}
    edits: Mapping[str, str] = {
        change.after: change.before.strip()
        for hook in run.hooks
        for change in hook.changes
        if change.part == "answer" and change.before and change.after
    }
    stripped = {after.strip(): before for after, before in edits.items() if before != after.strip()}
    text = run.answer.strip()
    while text not in written and (before := stripped.get(text)) and before in text:
        text = before
    start = run.answer.find(text)
    return start, start + len(text)


def _km(city: City, trip: Trip) -> int | None:
    return min((round(cities.distance_km(city, stop)) for stop in trip.destinations), default=None)


def _source(city: City, words: str, run: Run, found: list[Sequence[Seen]]) -> int | None:
    """The first call that returned the very place, or else the first that touched its city."""
    for number, places in enumerate(found, 1):
        if any(
            place.city == city and words.casefold() in (place.name.casefold(), place.en.casefold()) for place in places
        ):
            return number
    for number, (call, places) in enumerate(zip(run.tool_calls, found, strict=True), 1):
        if call.outcome == "ok" and (city.name in call.wrong_cities or any(place.city == city for place in places)):
            return number
    return None


def _used(seen: Iterable[Seen], text: str, trip: Trip) -> list[Spot]:
    folded, spots = text.casefold(), dict[str, Spot]()
    for place in seen:
        name = next((name for name in (place.name, place.en) if name and name.casefold() in folded), None)
        if name and (name not in spots or spots[name].lng is None):
            city = place.city
            stray = bool(trip and city and not trip.allows(city) and city not in trip.origins)
            spots[name] = Spot(name=name, city=city.name if city else None, lng=place.lng, lat=place.lat, stray=stray)
    return list(spots.values())
