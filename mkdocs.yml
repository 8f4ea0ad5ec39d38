site_name: counterplay
use_directory_urls: false # so that site/index.html opens without a server

theme:
  name: readthedocs
  highlightjs: false # it would be fetched from the network
  navigation_depth: 2

extra_css: [manual.css]
hooks: [docs/tools/hooks.py]
exclude_docs: tools/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Contents: index.md
      - tutorial.md
      - glossary.md
  - Guides:
      - training.md
      - browser.md
      - baselines.md
      - evaluate.md
      - scoring.md
      - exploit.md
      - comparing.md
      - mixtures.md
      - mcts.md
      - alphazero.md
      - fixed-pairs.md
      - cfr.md
      - subgames.md
      - spots.md
      - holdem-agents.md
      - nogo-engine.md
      - openspiel.md
      - add-a-game.md
      - add-an-agent.md
  - Reference:
      - games.md
      - rps.md
      - kuhn-leduc.md
      - holdem.md
      - nogo.md
      - puyo.md
      - envs.md
      - agents.md
      - cli.md
      - API: api.md
      - limits.md
      - figures.md
  - Internals:
      - architecture.md
      - inside-search.md
      - shipped.md
