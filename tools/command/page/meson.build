uses = ['lib/util', 'lib/render', 'lib/analysis', 'command']
sources = files('flame.c', 'frame.c', 'page.c')

foreach name, inputs : {
  'luge_page_head': ['head.html'],
  'luge_page_style': ['page.css'],
  'luge_page_common_script': ['common.js', 'names.js', 'flame_graph.js'],
  'luge_page_answer_script': ['outline.js', 'table.js', 'layout.js'],
}
  sources += custom_target(
    input: inputs,
    output: name + '.c',
    command: [embed, name, '@INPUT@'],
    capture: true,
  )
endforeach
